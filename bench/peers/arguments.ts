/** The names, once each is known to be among the choices. */
export function pick<Name extends string>(names: string[], choices: readonly Name[]): Name[] {
  const unknown = names.find((name) => !choices.includes(name as Name));
  if (unknown !== undefined) throw new Error(`Unknown name "${unknown}". Choose from ${choices.join(', ')}.`);
  return names as Name[];
}

export function count(option: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} takes a whole number above 0, not "${text}".`);
  return Number(text);
}
