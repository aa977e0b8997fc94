/** A kind of thing that a reply holds. */
export interface Yield {
  readonly name: string;
}
