// Drives one tab of headless Chromium through its DevTools pipe.
'use strict';
const {spawn} = require('child_process');
const {once} = require('events');
const fs = require('fs');
const {pathToFileURL} = require('url');

const KEY_CODES = {Tab: 9, Enter: 13, ArrowUp: 38, ArrowDown: 40};

class Chromium {
  static async start() {
    const browser = new Chromium();
    const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
    browser.session = (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await browser.send(`${domain}.enable`);
    await browser.resize(1280, 800);
    return browser;
  }

  constructor() {
    const flags = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--no-startup-window',
      '--disable-background-networking', '--disable-component-update', '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND', '--remote-debugging-pipe',
      `--user-data-dir=${fs.mkdtempSync('chromium-')}`];
    if (process.getuid() === 0) flags.push('--no-sandbox');
    const log = fs.openSync('chromium.log', 'w');
    this.child = spawn('chromium', flags, {stdio: ['ignore', log, log, 'pipe', 'pipe']});
    this.problems = [];  // Exceptions, errors on the console, dialogs and requests for anything else.
    this.calls = [];
    let pending = '';
    this.child.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (pending + text).split('\0');
      pending = messages.pop();
      for (const message of messages) this.receive(JSON.parse(message));
    });
    this.child.on('exit', () => {
      for (const {reject} of this.calls) reject(new Error('Chromium ended; see chromium.log'));
    });
  }

  receive({id, result, error, method, params}) {
    if (id) {
      if (error) this.calls[id - 1].reject(new Error(error.message));
      this.calls[id - 1].resolve(result);
    } else if (method === 'Page.loadEventFired' && this.loaded) {
      this.loaded();
    } else if (method === 'Runtime.exceptionThrown' || method === 'Page.javascriptDialogOpening' ||
               method === 'Log.entryAdded' && params.entry.level === 'error' ||
               method === 'Network.requestWillBeSent' && params.type !== 'Document') {
      this.problems.push(JSON.stringify(params));
    }
  }

  send(method, params = {}) {
    return new Promise((resolve, reject) => {
      const id = this.calls.push({resolve, reject});
      this.child.stdio[3].write(JSON.stringify({id, method, params, sessionId: this.session}) + '\0');
    });
  }

  async open(file, address = '') {
    const loaded = new Promise(resolve => { this.loaded = resolve; });
    // The query makes it a new document, even if only the address differs.
    await this.send('Page.navigate', {url: `${pathToFileURL(file)}?${this.calls.length}${address}`});
    await loaded;
  }

  // Runs a function in the page.
  async run(code, ...values) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `(${code})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true});
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  resize(width, height) {
    return this.send('Emulation.setDeviceMetricsOverride',
                     {width, height, deviceScaleFactor: 1, mobile: false});
  }

  async press(key) {
    const event = {key, windowsVirtualKeyCode: KEY_CODES[key]};
    const text = {Enter: '\r'}[key] || (key.length === 1 ? key : undefined);
    await this.send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...event});
    await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
  }

  type(text) {
    return this.send('Input.insertText', {text});
  }

  async stop() {
    const ended = once(this.child, 'exit');
    this.session = undefined;
    this.send('Browser.close').catch(() => {});
    await ended;
  }
}

module.exports = Chromium;
