import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of the packages that went into a bundle. */
export function noticesFor({ output }) {
  const ids = output.flatMap(({ moduleIds = [] }) =>
    moduleIds.map((id) => id.replaceAll("\\", "/")),
  );
  const folders = ids.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []);
  return [...new Set(folders)].sort().map(noticeOf).join("\n\n");
}

export function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(`${folder}/package.json`, "utf8"),
  );
  const textsOf = (pattern) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && pattern.test(entry.name))
      .map((entry) => readFileSync(join(folder, entry.name), "utf8"));
  const texts = textsOf(/^(licen[cs]e|notice)/i);
  // A package with no licence file may have the text at the end of its README.
  const [readme = ""] = textsOf(/^readme/i);
  const ending = readme.includes("Copyright") ? readme.slice(readme.lastIndexOf("Copyright")) : "";
  const bare = `By ${author?.name ?? author ?? "its authors"}, under the ${license} licence. It ships no copy of that text.`;
  return `${name} ${version}\n\n${texts.join("\n") || ending || bare}`;
}
