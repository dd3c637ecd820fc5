import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Tests import the package by name, and get its source. The processes that they start get `dist`.
  resolve: { tsconfigPaths: true },
  test: { include: ['test/**/*.test.ts', 'examples/**/*.test.ts'], testTimeout: 30_000 },
});
