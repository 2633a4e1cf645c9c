package dev.thaw.testkit;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestUtils;
import org.jspecify.annotations.Nullable;

/** A bare socket to a Kafka port, for exact control over requests, versions and their order. */
public final class KafkaSocket implements AutoCloseable {
  private record Sent(ApiKeys api, short version, int correlationId) {}

  private final Socket socket;
  private final DataInputStream in;
  private final Deque<Sent> unanswered = new ArrayDeque<>();
  private int correlationId;
  private @Nullable String clientId;

  public KafkaSocket(int port) throws IOException {
    this(new Socket(InetAddress.getLoopbackAddress(), port));
  }

  public KafkaSocket(Socket connected) throws IOException {
    socket = connected;
    socket.setSoTimeout(30_000);
    socket.setTcpNoDelay(true);
    in = new DataInputStream(socket.getInputStream());
  }

  public <T extends ApiMessage> T call(ApiMessage request, int version, T reply)
      throws IOException {
    send(request, version);
    return receive(reply);
  }

  /** Until this is called, requests have a null client id. */
  public KafkaSocket clientId(String id) {
    clientId = id;
    return this;
  }

  public void send(ApiMessage request, int version) throws IOException {
    Sent sent = new Sent(ApiKeys.forId(request.apiKey()), (short) version, ++correlationId);
    RequestHeaderData header =
        new RequestHeaderData()
            .setRequestApiKey(sent.api.id)
            .setRequestApiVersion(sent.version)
            .setCorrelationId(sent.correlationId)
            .setClientId(clientId);
    sendFrame(
        RequestUtils.serialize(
                header, sent.api.requestHeaderVersion(sent.version), request, sent.version)
            .array());
    if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
      unanswered.add(sent);
    }
  }

  /** Reads the next reply, which must be that of the oldest unanswered request. */
  public <T extends ApiMessage> T receive(T reply) throws IOException {
    Sent sent = unanswered.remove();
    ByteBufferAccessor frame = new ByteBufferAccessor(ByteBuffer.wrap(receiveFrame()));
    int answered =
        new ResponseHeaderData(frame, sent.api.responseHeaderVersion(sent.version)).correlationId();
    if (answered != sent.correlationId) {
      throw new AssertionError("expected the reply to " + sent + ", but got that to " + answered);
    }
    reply.read(frame, sent.version);
    if (frame.remaining() > 0) {
      throw new AssertionError("the reply to " + sent + " has bytes left over");
    }
    return reply;
  }

  public void sendFrame(byte[] payload) throws IOException {
    sendBytes(
        ByteBuffer.allocate(Integer.BYTES + payload.length)
            .putInt(payload.length)
            .put(payload)
            .array());
  }

  public void sendBytes(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  public byte[] receiveFrame() throws IOException {
    byte[] frame = new byte[in.readInt()];
    in.readFully(frame);
    return frame;
  }

  /** Waits until the other side sends something or hangs up, and returns whether it hung up. */
  public boolean isHungUp() throws IOException {
    try {
      return in.read() < 0;
    } catch (SocketException reset) {
      return true;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
