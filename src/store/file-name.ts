import { loadError } from '../model/diagnostic.ts';

const MAX_NAME_BYTES = 255;

/** Refuses a name that could leave the folder served, hide in it, or replace Pegboard's own files there. */
export function checkFileName(name: string): void {
  const isPlain = /^[^.]/.test(name) && !/[/\\:\p{Cc}]/u.test(name);
  const isOwn = /^pegboard\.(?:lock|ya?ml|json)$/i.test(name);
  if (isPlain && !isOwn && Buffer.byteLength(name) <= MAX_NAME_BYTES) return;
  throw loadError('invalid-setting', `${JSON.stringify(name.slice(0, 80))} cannot name a stored file`, {
    hint: 'Use a short id of letters, digits, "-" and "_".',
  });
}
