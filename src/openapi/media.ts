/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType: string): string {
  const end = mediaType.indexOf(';');
  return (end < 0 ? mediaType : mediaType.slice(0, end)).trim().toLowerCase();
}

export const FORM = 'application/x-www-form-urlencoded';
export const MULTIPART = 'multipart/form-data';
export const JSON_TYPE = 'application/json';
export const BYTES = 'application/octet-stream';

/** One JSON value, which a sequence such as NDJSON is not. */
export const isJsonType = (mediaType: string): boolean =>
  /[/+](?:x-)?json$|\/x-amz-json-/.test(essenceOf(mediaType));

export const isTextType = (mediaType: string): boolean =>
  /^text\/|(?<!ub)json|[/+-](?:xml|ya?ml|csv|toml|sql|graphql|jwt|javascript|urlencoded)$/.test(
    essenceOf(mediaType),
  );

export const isBytesType = (mediaType: string): boolean =>
  /^(?:image|audio|video|font)\/|\/(?:octet-stream|pdf|(?:x-)?(?:g?zip|tar))$/.test(essenceOf(mediaType));

/** One media type, not a range, that a header can hold. */
export const isConcreteType = (mediaType: string): boolean =>
  /^[\w.+-]+\/[\w.+-]+(?: *;[ -~]*)?$/.test(mediaType);
