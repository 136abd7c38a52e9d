// Rewrites images/ and invoices.jsonl from the simulated invoices of ../invoices. It needs
// ImageMagick and the DejaVu fonts: npx jiti designs/invoices-claude/render.ts
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { makeInvoice } from "../invoices/generate.ts";

const cwd = new URL(".", import.meta.url);
const examples = Array.from({ length: 40 }, (_, index) => {
  const { id, input, expected } = makeInvoice(index + 1, "export");
  const path = `images/${id}.png`;
  // Small type, a tilt and a blur stand in for a scanner.
  const scan = [
    "-pointsize",
    String(11 + (index % 4)),
    `label:${input}`,
    "-bordercolor",
    "white",
    "-border",
    "24",
  ];
  const wear = [
    "-rotate",
    String(((index * 7) % 9) / 3 - 1.3),
    "-blur",
    `0x${0.2 + (index % 3) / 4}`,
  ];
  execFileSync(
    "convert",
    [
      "-font",
      "DejaVu-Sans-Mono",
      ...scan,
      ...wear,
      "-colorspace",
      "Gray",
      "-depth",
      "4",
      "-strip",
      path,
    ],
    { cwd },
  );
  return `${JSON.stringify({ id, input: "Extract this invoice.", attachments: [path], expected })}\n`;
});
writeFileSync(new URL("invoices.jsonl", cwd), examples.join(""));
