// Reads the manual's code blocks and commands, for the tests and the release check that run them.
import { readdirSync, readFileSync } from "node:fs";

export const PAGES = [
  "README.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const FENCED = /^```(.*)\n([\s\S]*?)^```$/gm;

export const withoutBlocks = (page) => readFileSync(page, "utf8").replace(FENCED, "");

/** Each block's language and code, and the marks on its first line, such as `file=PATH`. */
export function blocksIn(page) {
  return [...readFileSync(page, "utf8").matchAll(FENCED)].map(([, info, code]) => {
    const [language, ...marks] = info.split(" ");
    const pairs = marks.map((mark) => (mark.includes("=") ? mark.split("=") : [mark, true]));
    return { language, code, ...Object.fromEntries(pairs) };
  });
}

/** The commands of a shell block, each with the comment that follows it. */
export function commandsOf({ code }) {
  return (code.replaceAll("\\\n", "").match(/^[^#\n].*/gm) ?? []).map((line) => {
    const [command, comment = ""] = line.split(/\s#/);
    return { command: command.trim(), comment };
  });
}

/** The commands in a page's shell blocks, and then those of a package manager that its sentences give. */
export function commandsIn(page) {
  const inBlocks = blocksIn(page)
    .filter(({ language }) => language === "sh")
    .flatMap(commandsOf)
    .map(({ command }) => command);
  const inSentences = (withoutBlocks(page).match(/`[^`]+`/g) ?? [])
    .map((span) => span.slice(1, -1).replace(/\s+/g, " "))
    .filter((span) => /^(npm|npx|pip3?|pipx|uvx?|apt|apt-get|brew) /.test(span));
  return [...inBlocks, ...inSentences];
}

/** These install packages, which no test may do, so `npm run check:release` types them in a fresh clone. */
export const isForReleaseCheck = (command) =>
  /^(npm (run demo|test|link|pack)$|pip )/.test(command);
