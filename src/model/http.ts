/** The methods that OpenAPI gives a key of their own, in the order in which tools are named. */
export const USUAL_METHODS = ['GET', 'PUT', 'POST', 'DELETE', 'OPTIONS', 'HEAD', 'PATCH', 'TRACE'];

/** The methods that change nothing (RFC 9110, 9.2.1), and those that may be repeated (9.2.2). */
export const isSafe = (method: string): boolean => /^(?:GET|HEAD|OPTIONS|TRACE|QUERY)$/.test(method);
export const isIdempotent = (method: string): boolean =>
  isSafe(method) || method === 'PUT' || method === 'DELETE';

/** The form of a method and of a header's name (5.6.2), and of a header's value (5.5). */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t\u0020-\u007e\u0080-\u00ff]*$/;

export const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text);
