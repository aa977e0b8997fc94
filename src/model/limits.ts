export const MiB = 2 ** 20;

/** One MCP message or admin request, on every transport and in both directions. */
export const MAX_MESSAGE_BYTES = 16 * MiB;
export const MAX_DOCUMENT_BYTES = 128 * MiB;
export const MAX_DEPTH = 200;
/** The values that YAML aliases may add to a file. */
export const MAX_ALIAS_NODES = 5_000_000;
export const MAX_URI_LENGTH = 8192;
export const MAX_REDIRECTS = 5;
/** A longer delay makes setTimeout fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
