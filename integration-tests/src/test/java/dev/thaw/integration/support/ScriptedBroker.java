package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededFrames;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Gives seeded requests the reply that a test has set, so that the real broker never acts on them.
 * Thaw's own requests go on to the real broker.
 */
public final class ScriptedBroker extends BrokerFront {
  private static final int CLIENT_ID_AT = 10;

  private volatile byte[] reply = {};
  private volatile byte[] lastRequest = {};

  public ScriptedBroker(int realPort) throws IOException {
    super(realPort);
  }

  public void replyWith(byte[] frame) {
    reply = frame;
  }

  public byte[] lastRequest() {
    return lastRequest;
  }

  @Override
  protected ByteBuffer answer(byte[] request, KafkaSocket broker) throws IOException {
    if (new String(request, ISO_8859_1).startsWith(SeededFrames.CLIENT_ID, CLIENT_ID_AT)) {
      lastRequest = request;
      return ByteBuffer.wrap(reply);
    }
    broker.sendFrame(request);
    return ByteBuffer.wrap(broker.receiveFrame());
  }
}
