// The published JSON Schemas, each made from the code that defines its format.
import { createGenerator } from "ts-json-schema-generator";
import { z } from "zod";
import { policySchema } from "../src/routing/policy.ts";
import { designSchema } from "../src/spec/schema.ts";

const FROM_FILE = {
  type: "object",
  properties: { file: { type: "string", description: "Stands for this file's text." } },
  required: ["file"],
  additionalProperties: false,
};

function designAsWritten(): object {
  return z.toJSONSchema(designSchema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override: ({ jsonSchema, path }) => {
      const isDeep =
        path.filter((step) => step === "properties" || step === "additionalProperties").length > 2;
      if (isDeep && jsonSchema.type === "string" && !jsonSchema.enum && !jsonSchema.const) {
        jsonSchema.anyOf = [{ ...jsonSchema }, { $ref: "#/definitions/file" }];
        delete jsonSchema.type;
      }
    },
  });
}

export function schemas(): Record<string, object> {
  const generator = createGenerator({
    path: "src/decide/result.ts",
    tsconfig: "tsconfig.json",
    skipTypeCheck: true,
    additionalProperties: true,
    topRef: false,
  });
  return {
    design: { title: "A bestworst design", ...designAsWritten(), definitions: { file: FROM_FILE } },
    policy: z.toJSONSchema(policySchema, { io: "input", target: "draft-7" }),
    result: {
      title: "The result of bestworst run, fit and report",
      ...generator.createSchema("Result"),
    },
  };
}
