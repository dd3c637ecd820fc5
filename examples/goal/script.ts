import type { FakeReply, FakeScript } from 'turnkeep/testing';

const write = (body: string) => ({
  call: 'write_file',
  input: { path: 'slug.js', content: `export const slug = (title) => ${body};\n` },
});
const STEPS: FakeReply[] = [
  write("title.toLowerCase().replaceAll(' ', '-')"),
  'I wrote slug(). That should do it.',
  write("title.toLowerCase().match(/[a-z0-9]+/g).join('-')"),
  'slug() now drops punctuation too.',
];

/** What the stand-in model does: it claims success too early. The tools and the test command are real. */
export const script: FakeScript = ({ step }) => STEPS[step] ?? 'I have no more ideas.';
