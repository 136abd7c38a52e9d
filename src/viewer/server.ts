import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { ViewOptions } from "../app/options.ts";
import { viewOptions } from "../app/options.ts";
import { openProject } from "../app/project.ts";
import { InputError } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { findSweep } from "../results/find.ts";
import type { Design } from "../spec/schema.ts";
import { routes } from "./routes.ts";
import { Site } from "./site.ts";

const DEFAULT_PORT = 4747;

/** Serves a design's store to this machine alone, until it is closed. */
export async function view(
  design: string | Design,
  options: ViewOptions = {},
): Promise<{ url: string; close: () => void }> {
  checkOptions(viewOptions, options);
  const { port = DEFAULT_PORT, label } = options;
  const project = await openProject(design, options);
  const { store } = project;
  const { fetch } = routes(new Site(project, label));
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  try {
    if (label !== undefined || !store.find("monitor")) findSweep(store, label);
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    store.close();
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
      store.close();
    },
  };
}
