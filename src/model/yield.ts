/** One kind of object that a reply holds. */
export interface Yield {
  /** What the document calls it: the property that holds it, and its schema's name. The reply itself may have neither. */
  readonly names: readonly string[];
  /** The names of its properties. */
  readonly fields: readonly string[];
  /** How many objects with an id of their own it lies within. Envelopes and pages do not count. */
  readonly depth: number;
}
