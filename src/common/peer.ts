import { HarnessError } from './harness-error.js';

/** Loads an optional peer dependency. If it isn't installed, the error gives the command that installs it. */
export async function importPeer<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    if (!/MODULE_NOT_FOUND$/.test(String((error as { code?: unknown }).code))) throw error;
    throw new HarnessError(
      'missing_package',
      `This feature needs a package that isn't installed. Run: npm install ${name}`,
      { cause: error },
    );
  }
}
