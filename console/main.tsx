import { render } from 'preact';
import { App } from './app.tsx';
import './styles/base.css';
import './styles/parts.css';
import './styles/designer.css';
import './styles/pages.css';

render(<App />, document.querySelector('#app')!);
