const MiB = 2 ** 20;

/** One MCP message or admin request, on every transport and in both directions. */
export const MAX_MESSAGE_BYTES = 16 * MiB;
export const MAX_DOCUMENT_BYTES = 128 * MiB;
export const MAX_DEPTH = 200;
/** The values that YAML aliases may add to a file. */
export const MAX_ALIAS_NODES = 5_000_000;
