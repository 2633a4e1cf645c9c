package dev.thaw.proxy.relay;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.FramePeek;
import dev.thaw.protocol.MalformedFrameException;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.served.RequestPlan;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Watches one connection's SASL exchange, to know when the broker has let the client in. That
 * grants nothing, and only lifts the limits on unauthenticated connections. It also explains
 * failures that Thaw may have caused.
 */
final class SaslTracker {
  /** This is the default of a broker's sasl.server.max.receive.size. */
  private static final int MAX_FRAME_BYTES = 512 << 10;

  private static final Map<String, Integer> ROUNDS =
      Map.of("PLAIN", 1, "OAUTHBEARER", 1, "SCRAM-SHA-256", 2, "SCRAM-SHA-512", 2);

  private final boolean required;
  private final Runnable onDone;
  private final HostBoundLogins hostBound;
  private String mechanism = "";
  private int roundsLeft;

  /** After a version 0 handshake, the tokens travel as frames with no Kafka header. */
  private int bareTokensLeft;

  /** Whether the broker has agreed to a mechanism, and has yet to answer a token. */
  private boolean awaitsToken;

  private boolean done;

  /** Unless a login is {@code required}, the first whole request counts as one. */
  SaslTracker(boolean required, Runnable onDone, HostBoundLogins hostBound) {
    this.required = required;
    this.onDone = onDone;
    this.hostBound = hostBound;
  }

  /** Throws as soon as the start of a frame shows that it may not be sent now. */
  void check(ByteBuf start) {
    int size = start.getInt(start.readerIndex());
    if (required && !done && size > MAX_FRAME_BYTES) {
      throw new MalformedFrameException(
          "a frame claims %d bytes, and the limit before logging in is %d"
              .formatted(size, MAX_FRAME_BYTES));
    }
    if (!expectsBareToken()) {
      RequestHead.check(start);
    }
  }

  boolean expectsBareToken() {
    return bareTokensLeft > 0;
  }

  RequestPlan.Forward bareToken(ByteBuf frame) {
    bareTokensLeft--;
    return forward(frame, reply -> accepted(reply.readableBytes() - Integer.BYTES));
  }

  /** Returns nothing for a request that is not part of a login. */
  Optional<RequestPlan> plan(RequestHead head, ByteBuf frame) {
    if (!required) {
      finish();
    }
    if (head.api() == ApiKeys.SASL_HANDSHAKE) {
      String asked =
          DecodedRequest.decode(head, frame, new SaslHandshakeRequestData()).body().mechanism();
      return Optional.of(
          forward(
              frame,
              reply -> {
                if (FramePeek.leadingError(reply) == Errors.NONE) {
                  begin(asked, head.version() == 0);
                }
              }));
    }
    if (head.api() == ApiKeys.SASL_AUTHENTICATE) {
      return Optional.of(
          new RequestPlan.Forward(
              frame.retain(),
              reply ->
                  completedFuture(
                      ReplyCodec.edit(
                          head, reply, new SaslAuthenticateResponseData(), this::answered))));
    }
    return Optional.empty();
  }

  /** A client that cannot make a token for Thaw's host hangs up, and no broker says why. */
  void closed() {
    if (awaitsToken) {
      hostBound.explain(mechanism, "A login ended before the broker had answered its token");
    }
  }

  /** Returns whether it changed the reply. */
  private boolean answered(SaslAuthenticateResponseData reply) {
    awaitsToken = false;
    if (reply.errorCode() == Errors.NONE.code()) {
      accepted(reply.authBytes().length);
    }
    if (reply.errorCode() != Errors.SASL_AUTHENTICATION_FAILED.code()) {
      return false;
    }
    String refusal =
        requireNonNullElse(reply.errorMessage(), Errors.SASL_AUTHENTICATION_FAILED.message());
    Optional<String> explanation = hostBound.explain(mechanism, "A broker refused a login");
    explanation.ifPresent(text -> reply.setErrorMessage(refusal + ". A likely cause: " + text));
    return explanation.isPresent();
  }

  private void begin(String asked, boolean bare) {
    mechanism = asked;
    awaitsToken = true;
    if (bare && !ROUNDS.containsKey(asked)) {
      throw new MalformedFrameException(
          "the SASL mechanism %s needs SaslHandshake version 1".formatted(asked));
    }
    // Only the mechanism says how many rounds there are. An unknown one counts as one round.
    roundsLeft = ROUNDS.getOrDefault(asked, 1);
    bareTokensLeft = bare ? roundsLeft : 0;
  }

  private void accepted(int challengeBytes) {
    // OAUTHBEARER refuses a token with a challenge, and no error.
    boolean refused = mechanism.equals("OAUTHBEARER") && challengeBytes > 0;
    if (!refused && --roundsLeft == 0) {
      finish();
    }
  }

  private void finish() {
    if (!done) {
      done = true;
      onDone.run();
    }
  }

  private static RequestPlan.Forward forward(ByteBuf frame, Consumer<ByteBuf> observer) {
    return new RequestPlan.Forward(
        frame.retain(),
        reply -> {
          observer.accept(reply);
          return completedFuture(reply.retain());
        });
  }
}
