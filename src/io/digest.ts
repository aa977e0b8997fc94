import { hash } from 'node:crypto';

/** 128 bits of SHA-256, for fingerprints and keys of caches. */
export const digest = (text: string): string => hash('sha256', text, 'hex').slice(0, 32);
