// The little of Node that lib/ uses, so that checking it needs no other package.
declare module "node:module" {
  export function createRequire(url: string): (path: string) => never;
}

declare module "node:worker_threads" {
  export function markAsUntransferable(object: object): void;
}

interface ImportMeta {
  url: string;
}

interface ErrorConstructor {
  captureStackTrace(error: object, below: unknown): void;
}
