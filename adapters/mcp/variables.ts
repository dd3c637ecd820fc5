export type Variables = Record<string, string | undefined>;

// The closing brace is optional, so that text which never closes is read once and not from every opening.
const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?:\}|([:-][^}]*)(\}?))/g;

/** The names of the variables that a text refers to. */
export const variableNames = (text: string): string[] =>
  [...text.matchAll(REFERENCE)].flatMap(([, escaped, name]) => (escaped ? [] : name!));

/**
 * Fills in `${VAR}` and `${VAR:-default}`, and turns `$${VAR}` into `${VAR}`. The result may hold a secret that looks
 * like a reference, so it must never be expanded again. An error reads on from the name of what holds the text.
 */
export function expandVariables(text: string, variables: Variables, advice = 'Set it'): string {
  return text.replace(REFERENCE, (whole, escaped: string, name: string, rest?: string, closing?: string) => {
    if (escaped) return whole.slice(1);
    if (rest !== undefined && !(closing && rest.startsWith(':-') && !rest.includes('${')))
      throw new Error(
        `has \${${name}${rest[0]}...}, which is neither \${VAR} nor \${VAR:-plain text}. To keep it as text, start it with $$.`,
      );
    const given = Object.hasOwn(variables, name) ? variables[name] : undefined;
    const value = given || (rest?.slice(2) ?? given);
    if (value === undefined) throw new Error(`needs the variable ${name}. ${advice}, or write \${${name}:-default}.`);
    return value;
  });
}
