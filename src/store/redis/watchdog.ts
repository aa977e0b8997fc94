const TICKS = 8;

/**
 * Calls `onSilence` once requests have waited `ms` with none of them answered. It counts ticks and not time, so a pause
 * of this process, as while it loads a large document, is not blamed on the other side.
 */
export function createWatchdog(
  ms: number,
  onSilence: () => void,
): {
  watch: <T>(request: Promise<T>) => Promise<T>;
  stop: () => void;
} {
  let waiting = 0;
  let silentTicks = 0;
  const timer = setInterval(() => {
    if (waiting > 0 && ++silentTicks % TICKS === 0) onSilence();
  }, ms / TICKS).unref();

  return {
    async watch(request) {
      waiting++;
      try {
        return await request;
      } finally {
        waiting--;
        silentTicks = 0;
      }
    },
    stop: () => clearInterval(timer),
  };
}
