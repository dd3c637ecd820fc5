import picomatch from 'picomatch';

/** Compiles a glob in which parentheses are plain text, since folders such as `app/(admin)` have them. */
export const compileGlob = (glob: string, { anyCase = false } = {}): ((path: string) => boolean) =>
  picomatch(glob.replace(/(?<!\\)[()]/g, '[$&]'), { dot: true, nocase: anyCase, flags: anyCase ? 'is' : 's' });
