package dev.thaw.integration.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.BrokerFront;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.KafkaSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mechanisms whose token names the host that the client dialled, which is Thaw's. */
class HostBoundLoginTest extends EndToEnd {
  private static final String OWN_HOST = "broker";
  private static final String REFUSAL = "[51c04b19]: Hostname verification failed";

  private BrokerFront broker;
  private CapturedLogs logs;

  @BeforeEach
  void start() throws IOException {
    broker = new HostCheckingBroker(Integer.parseInt(kafka.bootstrap().replaceFirst(".*:", "")));
    thaw.kafka("127.0.0.1:" + broker.port(), Map.of()).start();
    logs = CapturedLogs.ofThaw();
  }

  @AfterEach
  void stopBroker() throws IOException {
    logs.close();
    broker.close();
  }

  @ParameterizedTest
  @CsvSource({"AWS_MSK_IAM, 0, OAUTHBEARER", "AWS_MSK_IAM, 2, OAUTHBEARER", "GSSAPI, 1, principal"})
  void aRefusalNamesTheCauseAndTheWayOut(String mechanism, int version, String wayOut)
      throws IOException {
    try (KafkaSocket wire = new KafkaSocket(thaw.port)) {
      SaslAuthenticateResponseData reply = logIn(wire, mechanism, version, "thaw");

      assertThat(reply.errorCode()).isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
      assertThat(reply.errorMessage()).startsWith(REFUSAL).contains(mechanism, "Thaw", wayOut);
      assertThat(logs.lines()).anyMatch(line -> line.contains(mechanism) && line.contains(wayOut));
    }
  }

  @Test
  void aLoginThatTheBrokerTakesStillWorksAndALaterRefusalIsExplained() throws IOException {
    try (KafkaSocket wire = new KafkaSocket(thaw.port)) {
      SaslAuthenticateResponseData reply = logIn(wire, "GSSAPI", 2, OWN_HOST);
      assertThat(reply).isEqualTo(HostCheckingBroker.ACCEPTED);
      assertThat(logs.lines()).noneMatch(line -> line.contains("GSSAPI"));

      assertThat(logIn(wire, "GSSAPI", 2, "thaw").errorMessage()).contains("Thaw");
    }
  }

  @Test
  void aRefusalOfAnotherMechanismIsLeftAsItIs() throws IOException {
    try (KafkaSocket wire = new KafkaSocket(thaw.port)) {
      assertThat(logIn(wire, "PLAIN", 2, "thaw").errorMessage()).isEqualTo(REFUSAL);
    }
  }

  @Test
  void aClientThatGetsNoTicketForThawsHostAndHangsUpIsExplainedInTheLog() throws IOException {
    try (KafkaSocket wire = new KafkaSocket(thaw.port)) {
      shakeHands(wire, "GSSAPI");
    }
    await().until(() -> logs.lines().stream().anyMatch(line -> line.contains("principal")));
  }

  private static SaslAuthenticateResponseData logIn(
      KafkaSocket wire, String mechanism, int version, String host) throws IOException {
    shakeHands(wire, mechanism);
    return wire.call(
        new SaslAuthenticateRequestData().setAuthBytes(host.getBytes(UTF_8)),
        version,
        new SaslAuthenticateResponseData());
  }

  private static void shakeHands(KafkaSocket wire, String mechanism) throws IOException {
    wire.call(
        new SaslHandshakeRequestData().setMechanism(mechanism), 1, new SaslHandshakeResponseData());
  }

  /** Takes any mechanism, and a token that is its own host's name. */
  private static final class HostCheckingBroker extends BrokerFront {
    static final SaslAuthenticateResponseData ACCEPTED =
        new SaslAuthenticateResponseData().setAuthBytes(new byte[] {7}).setSessionLifetimeMs(900);

    HostCheckingBroker(int realPort) throws IOException {
      super(realPort);
    }

    @Override
    protected ByteBuffer answer(byte[] request, KafkaSocket real) throws IOException {
      ByteBuffer in = ByteBuffer.wrap(request);
      RequestHeader header = RequestHeader.parse(in);
      if (header.apiKey() == ApiKeys.SASL_HANDSHAKE) {
        return reply(header, new SaslHandshakeResponseData());
      }
      if (header.apiKey() == ApiKeys.SASL_AUTHENTICATE) {
        byte[] token =
            new SaslAuthenticateRequestData(new ByteBufferAccessor(in), header.apiVersion())
                .authBytes();
        return reply(
            header,
            new String(token, UTF_8).equals(OWN_HOST)
                ? ACCEPTED
                : new SaslAuthenticateResponseData()
                    .setErrorCode(Errors.SASL_AUTHENTICATION_FAILED.code())
                    .setErrorMessage(REFUSAL));
      }
      real.sendFrame(request);
      return ByteBuffer.wrap(real.receiveFrame());
    }

    private static ByteBuffer reply(RequestHeader header, ApiMessage body) {
      return RequestUtils.serialize(
          new ResponseHeaderData().setCorrelationId(header.correlationId()),
          header.apiKey().responseHeaderVersion(header.apiVersion()),
          body,
          header.apiVersion());
    }
  }
}
