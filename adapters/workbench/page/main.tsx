import { render } from 'preact';
import { takeToken } from './api.js';
import { App } from './app.js';

takeToken();
// The link of a workbench that has restarted on this port differs only in its fragment, which loads no page.
addEventListener('hashchange', () => takeToken() && location.reload());
render(<App />, document.body.appendChild(document.createElement('div')));
