import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { z } from "zod";
import { checkOptions, type SweepOptions, text } from "../app/options.ts";
import { findSweep, openProject } from "../app/stored.ts";
import { InputError } from "../core/errors.ts";
import type { Design } from "../spec/schema.ts";
import { Database } from "../store/database.ts";
import { Sweeps } from "../store/sweeps.ts";
import { routes } from "./routes.ts";
import { Site } from "./site.ts";

export interface ViewOptions extends Omit<SweepOptions, "split"> {
  /** 0 takes any free one. */
  readonly port?: number;
  readonly encoding?: string;
}

const DEFAULT_PORT = 4747;

/** Serves a design's store to this machine alone, until it is closed. */
export async function view(
  design: string | Design,
  options: ViewOptions = {},
): Promise<{ url: string; close: () => void }> {
  checkOptions(
    { label: text, store: text, encoding: text, port: z.int().min(0).max(65_535).optional() },
    options,
  );
  const { port = DEFAULT_PORT, label } = options;
  const project = await openProject(design, options);
  const db = new Database(project.file);
  const { fetch } = routes(new Site(db, project, label));
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  try {
    if (label !== undefined || !new Sweeps(db, "monitor").find(project.name))
      findSweep(db, project, { label });
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    db.close();
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EADDRINUSE" && code !== "EACCES") throw error;
    throw new InputError(
      "port-unavailable",
      `Port ${port} is ${code === "EACCES" ? "not open to you" : "in use"}. Choose another with --port, or --port 0 for any free one.`,
    );
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => {
      server.close().closeAllConnections();
      db.close();
    },
  };
}
