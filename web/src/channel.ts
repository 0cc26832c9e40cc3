// A WebRTC data channel beside a WebSocket. The server says when to make one, and when to use it.

/** Beyond this a datagram is lost, as it would be in a router. */
const mostBufferedBytes = 64 * 1024;

export class Channel {
  readonly #peer = new RTCPeerConnection();
  readonly #data = this.#peer.createDataChannel("", {
    negotiated: true,
    id: 0,
    ordered: false,
    maxRetransmits: 0,
  });

  /** Throws where there is no WebRTC. */
  constructor(offered: (sdp: string) => void, received: (bytes: Uint8Array) => void) {
    const peer = this.#peer;
    this.#data.binaryType = "arraybuffer";
    this.#data.onmessage = ({ data }) => received(new Uint8Array(data as ArrayBuffer));
    peer
      .setLocalDescription()
      .then(() => offered(peer.localDescription!.sdp))
      .catch(Boolean);
  }

  /** One that is refused never opens, and the server gives it up. */
  answer(sdp: string): void {
    this.#peer.setRemoteDescription({ type: "answer", sdp }).catch(Boolean);
  }

  send(bytes: Uint8Array<ArrayBuffer>): void {
    const data = this.#data;
    if (data.readyState === "open" && data.bufferedAmount < mostBufferedBytes) data.send(bytes);
  }

  close(): void {
    this.#peer.close();
  }
}
