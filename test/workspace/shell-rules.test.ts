import { execFileSync } from 'node:child_process';
import { appendFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { localWorkspace, workspace } from 'turnkeep/workspace';
import { describe, expect, test } from 'vitest';
import { call, folder, play } from '../support/kit.js';

/** A project beside a file that is outside it. */
function project() {
  const files = {
    keep: 'x\n',
    '.env': 'KEY=1',
    'src/a.ts': 'a\n',
    'src/b.ts': 'b\n',
    'private/plan': 'p',
    'odd/-oout': '',
  };
  const inside = Object.entries(files).map(([path, text]) => [`project/${path}`, text]);
  const root = join(folder({ outside: 'o', ...Object.fromEntries(inside) }), 'project');
  symlinkSync('.env', join(root, 'alias'));
  symlinkSync('../outside', join(root, 'exit'));
  return root;
}

/** The real files and rules, with a shell that runs `true` in place of each command. */
function setup(root, permissions) {
  const local = localWorkspace(root);
  const spawn = (_command, options) => local.spawn('true', options);
  return { plugins: [workspace({ root: { ...local, spawn } })], permissions };
}

const shell = (command) => call('run_shell', { command });

async function outcome(command, permissions, root = project()) {
  const { turn, statuses } = await play(setup(root, permissions), shell(command));
  return turn.status === 'waiting' ? 'waits' : statuses[0] === 'ok' ? 'runs' : statuses[0];
}

function table(title, permissions, rows) {
  describe(title, () => {
    for (const [expected, commands] of Object.entries(rows))
      test.each(commands)(`${expected}: %j`, async (command) =>
        expect(await outcome(command, permissions)).toBe(expected),
      );
  });
}

// prettier-ignore
table('with no rules', {}, {
  runs: [
    'ls -la', 'cat keep | wc -l', 'grep -n x keep 2>/dev/null; ls 2>&1', 'echo "a; rm keep" # rm', 'cat src/*.ts',
    'cat src/{a,b}.ts', 'cd src && cat ../keep', "cat <<'E'\n$(rm keep)\nE", "sed -n '1,5p' keep", 'grep -rn a src',
    'rg a src', 'grep process.env keep', 'timeout 5 cat keep', 'find . -name "*.ts"', '[ -f keep ] && echo $?',
    'if true; then sort < keep; fi', 'echo .env', 'grep -n /api/ keep',
    'grep -A 3 /api/ keep', 'grep -e /api/ keep', 'cut -d/ -f1 keep', 'sort -t / keep', 'tac keep',
  ],
  waits: [
    'touch b', 'echo x > keep', 'ls >& out', '{ ls; } >> out', 'cat <> keep', 'cat .env', 'cat .e*', 'cat .{env,x}',
    "cat .e'n'\\v", 'cat alias', 'cat exit', 'cat < .env', 'cat ../outside', 'cat < ../outside', 'cd .. && ls', 'cd; ls',
    'cd src; cat ../outside', 'cat ~/x', 'cat ../*', 'cat $X', 'cat $(echo keep)', 'grep -r KEY', 'grep -r src', 'rg KEY',
    'grep -f.env keep', 'diff . src', 'sort -ro out keep', 'sort --out=out keep', 'cd odd && sort *', 'uniq keep out',
    'find . -delete', 'find . -fprint out', "sed -n 'w out' keep", "sed 's/x/y/e' keep", 'sed -i s/x/y/ keep',
    'rg --pre=touch a src', 'PATH=. ls', 'PATH=.; ls', 'env LD_PRELOAD=x ls', './ls', 'printf -v PATH .', 'echo ${PATH:=.}',
    'for PATH in .; do ls; done', 'echo $((x))', 'ls() { true; }', 'cat <<E\n$(touch b)\nE', 'nohup ls', 'echo "open',
    'echo keep | xargs cat', 'grep -r [z]*', 'grep -e x .env', 'grep -- -x .env', 'git status',
    'grep -e -e .env', 'grep -A 3 x .env', 'grep --label -e x .env', 'grep -ex -A 3 .env', 'rg -g -A 3 .env', 'cut -d / ../outside',
  ],
});

// prettier-ignore
table('with allow rules', { allow: ['npm test *', 'git *', 'rm *', 'echo *', '> out/*', 'sudo make *', 'make > log'].map((rule) => `run_shell(${rule})`) }, {
  runs: [
    'npm test', 'npm  "test" -- a | tail -5', 'cd src && npm test', 'timeout 60 npm test', 'npm test > out/log', 'rm keep',
    'sudo make all', 'make > log', 'git push origin main', `git commit -m "$(cat <<'EOF'\nFix it; rm -rf\nEOF\n)"`,
  ],
  waits: [
    'npm test && touch b', 'npm test $(touch b)', 'npm test $X', 'NODE_OPTIONS=x npm test', 'env A=1 npm test', './npm test',
    'sudo npm test', 'npm testx', 'npm test > keep', 'npm test > out/../keep', 'echo a; cat ../outside', 'rm -rf src',
    'git rebase -x make main', 'git push -f', 'git -c core.pager=x log', 'git show HEAD:.env', 'git add --pathspec-from-file=.env',
  ],
});

// prettier-ignore
table('with deny rules, in trust mode', { mode: 'trust', deny: ['run_shell(rm *)', 'run_shell(git push *)', 'run_shell(git clean -fd *)', 'run_shell(npm publish *)', 'read_file(private/**)', 'edit_file(src/**)'] }, {
  runs: ['echo rm keep', 'git commit -m push', 'git stash push', 'echo $HOME', 'command -v rm', 'grep -r a src', 'npm run publish'],
  waits: ['X=rm; $X keep', 'git $X', 'echo cm0= | base64 -d | sh', 'eval "$X"', 'cat $X', 'git log -p', 'env -C src rm a.ts', 'echo > $X'],
  denied: [
    '/bin/rm keep', '\\rm keep', 'r"m" keep', '{rm,keep}', 'A=1 rm keep', 'echo `rm keep`', 'cat <(rm keep)', 'cat <<E\n$(rm keep)\nE',
    'echo ${X:-$(rm keep)}', 'f() { rm keep; }', 'env -u A B=1 nohup nice -n 1 rm keep', 'sudo -u me timeout -s KILL 5 rm keep',
    'echo keep | xargs -n 1 rm', 'find . -exec rm {} \\;', 'bash -euo pipefail -c "sh -c \'rm keep\'"', 'eval rm keep',
    'bash <<E\nrm keep\nE', 'trap "rm keep" EXIT', 'command rm keep', 'time rm keep', 'git -C src push', 'git fetch && git clean -d -f',
    'npm --tag next publish', 'cat private/plan', 'cd private && cat plan', 'cat pr*/p?an', 'cp src/../private/plan x',
    'node --input=private/plan', 'git show HEAD:private/plan', 'git -C src log ../private/plan', 'grep -r p private', 'echo x > src/a.ts',
    'git submodule foreach --recursive git push', 'git rebase --exec="git push" main', 'git rebase -ix "rm keep"', 'git bisect run rm keep',
  ],
});

// prettier-ignore
table('in trust mode', { mode: 'trust' }, {
  runs: ['rm keep', 'rm -- -r', 'rm "$X"', 'git push', 'git clean -n', 'sed -i s/a/process.env/ keep', '$X', 'echo x > keep'],
  waits: [
    'rm -rf src', 'rm src --recursive', 'rm $X', 'sudo /bin/rm -R src', 'bash -c "rm -r src"', 'find . -delete', 'git clean -fd',
    'git push --force-with-lease', 'git -C src push -uf', 'git push origin +main', 'echo x > .git/config', 'cat ~/.ssh/id_rsa',
  ],
});

// prettier-ignore
table('with rules on writing', { mode: 'trust', deny: ['edit_file(src/a.ts)', 'write_file(src/keep)'], ask: ['write_file(*.lock)'], allow: ['read_file(.env)'] }, {
  runs: [
    'cp src/a.ts copy', 'cp -r src copy', 'cp -t odd src/a.ts', 'cp "$X" copy', 'sed s/a/b/ src/a.ts', 'sed -i s/a/b.lock/ keep',
    'touch -r src/a.ts keep', 'dd if=src/a.ts of=copy', 'ls | tee out /dev/null', 'mv keep kept', 'cp .env copy', 'mkdir -p src/new',
  ],
  waits: ['touch a.lock', 'tee "$X"', 'ls | xargs touch', 'cp "$X" src', 'tee .env', 'cp keep alias', 'mv .env copy', 'touch .git/config'],
  denied: [
    'echo x | tee -a src/a.ts', 'cp keep src/a.ts', 'cp keep src', 'cp -t src keep', 'cp --target-directory=src keep', 'mv src/a.ts x',
    'mv src moved', 'rm src/*.ts', 'cd src && rm -- a.ts', 'sed -i s/a/b/ src/a.ts', 'sed -i.before -e s/a/b/ src/a.ts',
    'sed -i.before s/a/b/ src/a.ts', 'sed --in-place -es/a/b/ src/a.ts', 'nohup touch src/a.ts', 'truncate -s 0 src/a.ts', 'dd of=src/a.ts', 'ln -sf keep src/a.ts',
  ],
});

table(
  'with a denied file in a folder',
  { mode: 'trust', deny: ['read_file(src/a.ts)'] },
  {
    runs: ['cp -r private copy'],
    denied: ['cp -r src copy && cat copy/a.ts', 'mv src moved && cat moved/a.ts'],
  },
);

table(
  'with rules that name a danger',
  { allow: ['run_shell(rm -rf build*)', 'run_shell(git push --force *)', 'read_file(.env)'] },
  {
    runs: ['rm -rf build', 'git push --force origin', 'cat .env'],
    waits: ['rm -rf src'],
  },
);

table('in plan mode', { mode: 'plan' }, { runs: ['cat keep | sort'], denied: ['echo x > keep', 'cat ../outside'] });

test('git reads names without asking, unless its configuration can start a program', async () => {
  const root = project();
  execFileSync('git', ['init', '-q'], { cwd: root });
  for (const command of ['git status --short', 'git log --oneline -5', 'git diff --stat', 'git branch -a'])
    expect(await outcome(command, {}, root), command).toBe('runs');
  for (const command of ['git diff', 'git log -p', 'git log --output=out', 'git branch new', 'git diff -- --stat'])
    expect(await outcome(command, {}, root), command).toBe('waits');
  appendFileSync(join(root, '.git/config'), '[core]\n\tfsmonitor = ./hook\n');
  expect(await outcome('git status', {}, root)).toBe('waits');
});

test('ripgrep is judged on the files that it would search', async () => {
  const root = folder({ '.gitignore': '.env\n', '.env': 'KEY=1', a: 'x' });
  execFileSync('git', ['init', '-q'], { cwd: root });
  expect([await outcome('rg KEY', {}, root), await outcome('rg -uu KEY', {}, root)]).toEqual(['runs', 'waits']);
});

test.each([
  ['length', `echo ${'a '.repeat(60_000)}`],
  ['nesting', `${'echo $('.repeat(500)}ls${')'.repeat(500)}`],
  ['wrappers', `${'eval '.repeat(500)}ls`],
  ['braces', `cat ${'{a,b}'.repeat(40)}`],
  ['folders', 'cd a; cd b; cd c; cd d; cd e; cd f; cd g; ls'],
])('a command past the limit on %s asks', async (_limit, command) => expect(await outcome(command, {})).toBe('waits'));

test.each([
  ["node <<'E'\none\nE", "node <<'E'\ntwo\nE"],
  ['make && touch a', 'make || touch a'],
  ['echo a > out', 'echo a >> out'],
  ['touch "a b"', 'touch a b'],
  ['A=1 make', 'A=2 make'],
])('a remembered approval of %j covers it again, but not %j', async (first, second) => {
  const { turn, session, statuses } = await play(setup(project(), {}), shell(first), shell(first), shell(second));
  const receipt = await session.respond(turn.pending[0].id, { approve: true, remember: true });
  const { status, pending } = await receipt.result();
  expect([statuses, status, pending[0].input.command]).toEqual([['ok', 'ok'], 'waiting', second]);
});
