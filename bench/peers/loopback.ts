// Fails the process before it opens a TCP connection to anything but 127.0.0.1.
import { Socket } from 'node:net';

Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
  apply(connect, socket, args) {
    const [target, second] = args.flat();
    const host = target?.host ?? second;
    if (host === '127.0.0.1') return Reflect.apply(connect, socket, args);
    console.error(`Error: refused a connection to ${host ?? target?.path ?? target?.port ?? target}`);
    process.exit(1);
  },
});
