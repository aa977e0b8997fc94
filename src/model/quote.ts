const MAX_LENGTH = 200;

/** Someone else's text as a message repeats it: in quotes, escaped, and cut if it is long. */
export const quote = (text: string): string =>
  JSON.stringify(text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text);
