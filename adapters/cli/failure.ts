import { EXIT, UsageError } from './arguments.js';

export interface Failure {
  status: 'failed';
  error: { code: string; message: string };
}

/** The codes of errors that another way of calling or installing the command would avoid. */
const MISTAKES = ['invalid_options', 'missing_package'];

/** Anything thrown, as `--json` prints it. */
export function failureOf(thrown: unknown): Failure {
  const { name, code, message = String(thrown) } = Object(thrown) as Partial<Error> & { code?: string };
  if (thrown instanceof UsageError) return { status: 'failed', error: { code: 'invalid_options', message } };
  const advice = code === 'missing_package' ? '\nIt goes beside turnkeep, so add --global if turnkeep is global.' : '';
  return {
    status: 'failed',
    error: { code: name === 'HarnessError' ? code! : 'turn_failed', message: message + advice },
  };
}

export const exitCodeOf = ({ error }: Failure): number => (MISTAKES.includes(error.code) ? EXIT.usage : EXIT.failed);
