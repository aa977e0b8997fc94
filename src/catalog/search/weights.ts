// Every number that was tuned. bench/search measures a change, and docs/large-apis.md says on what they were tuned.

/** How much a word counts, by where in a tool it stands. */
export const FIELD = {
  name: 1,
  path: 1.2,
  summary: 2,
  description: 0.3,
  tags: 0.5,
  arguments: 0.3,
  help: 0.15,
  reply: 0.45,
};

/** How much a word of the query counts. An ordinary word counts 1. */
export const WORD = {
  /** Part of a proper name or a quotation, which is more likely data than a description of the tool. */
  name: 0.4,
  /** "show", "find" and "me", which fit almost any tool. */
  weak: 0.3,
  relative: 0.5,
  synonym: 0.3,
  /** "Person", as implied by "Ann's" or "by Ann", by a name that no noun explains, and by "who". */
  owner: 0.6,
  bareName: 0.4,
  who: 0.3,
  /** How surely a word that no tool has is the name of something. */
  unknown: 0.3,
};

/** From a text score to the chance that a tool is meant. */
export const MATCH = {
  /** What is left of the score of a tool that does something other than the verb says. */
  otherWrite: 0.8,
  wrongAction: 0.5,
  /** What a listing loses when the query names a particular thing. */
  listing: 0.2,
  /** The power of the share of its topic that the query mentions. */
  coverage: 0.5,
  /** The higher, the further the best hit stands above the others. */
  sharpness: 3,
  /** The chance that a phrase after a preposition asks for a look-up. */
  phrase: 0.25,
};

/** From a tool's chance to the chance of those that supply its ids. */
export const SUPPLY = {
  /** How surely an id has to be looked up, by whether it is required and whether the query mentions its kind. */
  required: 0.7,
  mentioned: 0.6,
  optional: 0.15,
  /** How well a tool supplies a kind, where 1 is a tool that is about it. */
  collection: 3,
  inSubject: 0.6,
  inReply: 0.4,
  nested: 0.3,
  anySearch: 0.4,
  /** What is left for each id that the supplier needs in turn, and for each word of its subject that nobody asked for. */
  detour: 0.25,
  unasked: 0.25,
  /** A search tool's merit, and what it gains when the query names something. */
  search: 0.3,
  naming: 2,
  sharpness: 1.5,
  /** The merit of there being no supplier, so that a poor one does not win for want of rivals. */
  none: 0.2,
  /** Suppliers of one id stand in for each other, so each counts less than the one before. */
  rival: 0.8,
  /** The chance that a name is searched for whatever the hits need, and that a thing found is then read in full. */
  lookUp: 0.4,
  details: 0.12,
};
