import type { Call } from '../../../model/call.ts';
import type { OutgoingHeaders } from '../../../model/credentials.ts';
import { createTask, stop, type Task } from '../task.ts';
import type { Endpoint, Remote } from './remote.ts';

const MAX_TELLING = 1000;
/** Seconds for a message that has no answer. */
const TELL_TIMEOUT = 10;

/** Posts the messages of one link that have no answer. They are sent once, and nobody learns of a failure. */
export class Teller {
  readonly #remote: Remote;
  readonly #tasks = new Set<Task>();
  #isClosed = false;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  async tell(
    endpoint: Endpoint,
    headers: OutgoingHeaders,
    body: string,
    call: Call | undefined,
  ): Promise<void> {
    if (this.#isClosed || this.#tasks.size >= MAX_TELLING) return;
    const task = createTask();
    this.#tasks.add(task);
    await this.#remote
      .send(endpoint, { method: 'POST', headers, body, call, task, silence: TELL_TIMEOUT })
      .catch(() => {});
    this.#tasks.delete(task);
  }

  close(): void {
    this.#isClosed = true;
    this.#tasks.forEach(stop);
  }
}
