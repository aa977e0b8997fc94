import { readFileSync, statSync } from 'node:fs';
import { LoadError, loadError, messageOf } from '../model/diagnostic.ts';
import { MAX_DOCUMENT_BYTES, MiB } from '../model/limits.ts';
import { isMissing } from './stat.ts';

export const tooLarge = (file: string): LoadError =>
  loadError('too-large', `the file is larger than ${MAX_DOCUMENT_BYTES / MiB} MiB`, { at: { file } });

/** UTF-8 with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw loadError('invalid-syntax', 'the file is not UTF-8 text', {
      at: { file },
      hint: 'Save it as UTF-8. It may be Latin-1, or UTF-16, which ">" writes in Windows PowerShell.',
    });
  }
}

export function readText(file: string): string {
  try {
    if (statSync(file).size > MAX_DOCUMENT_BYTES) throw tooLarge(file);
    return decodeText(readFileSync(file), file);
  } catch (error) {
    if (error instanceof LoadError) throw error;
    throw loadError(
      'unreadable-file',
      isMissing(error) ? 'there is no such file' : `the file cannot be read: ${messageOf(error)}`,
      { at: { file } },
    );
  }
}
