import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where Pegboard keeps what belongs to the user and to no project. */
export const stateFolder = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'pegboard');
