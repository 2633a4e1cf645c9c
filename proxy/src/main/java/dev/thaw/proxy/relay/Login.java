package dev.thaw.proxy.relay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.MalformedFrameException;
import dev.thaw.protocol.Peek;
import dev.thaw.protocol.Replies;
import dev.thaw.protocol.Request;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.Exchange;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Follows one connection's SASL exchange, to know when the broker has let the client in. It grants
 * nothing: that only lifts the limits on strangers.
 */
final class Login {
  /** The same as a broker's sasl.server.max.receive.size. */
  private static final int MAX_FRAME_BYTES = 512 << 10;

  private static final Map<String, Integer> ROUNDS =
      Map.of("PLAIN", 1, "OAUTHBEARER", 1, "SCRAM-SHA-256", 2, "SCRAM-SHA-512", 2);

  private final boolean required;
  private final Runnable onDone;
  private String mechanism = "";
  private int roundsLeft;

  /** After a version 0 handshake, the tokens travel as frames with no Kafka header. */
  private int bareTokensLeft;

  private boolean done;

  /** Unless a login is {@code required}, the first whole request counts as one. */
  Login(boolean required, Runnable onDone) {
    this.required = required;
    this.onDone = onDone;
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

  Exchange.Forward bareToken(ByteBuf frame) {
    bareTokensLeft--;
    return forward(frame, reply -> accepted(reply.readableBytes() - Integer.BYTES));
  }

  /** Empty for a request that is no part of a login. */
  Optional<Exchange> plan(RequestHead head, ByteBuf frame) {
    if (!required) {
      finish();
    }
    if (head.api() == ApiKeys.SASL_HANDSHAKE) {
      String asked = Request.decode(head, frame, new SaslHandshakeRequestData()).body().mechanism();
      return Optional.of(
          forward(
              frame,
              reply -> {
                if (Peek.leadingError(reply) == Errors.NONE) {
                  begin(asked, head.version() == 0);
                }
              }));
    }
    if (head.api() == ApiKeys.SASL_AUTHENTICATE && !done) {
      return Optional.of(
          forward(
              frame,
              reply -> {
                SaslAuthenticateResponseData body =
                    Replies.decode(head, reply, new SaslAuthenticateResponseData());
                if (body.errorCode() == Errors.NONE.code()) {
                  accepted(body.authBytes().length);
                }
              }));
    }
    return Optional.empty();
  }

  private void begin(String asked, boolean bare) {
    if (bare && !ROUNDS.containsKey(asked)) {
      throw new MalformedFrameException(
          "the SASL mechanism %s needs SaslHandshake version 1".formatted(asked));
    }
    mechanism = asked;
    // Only the mechanism says how many rounds there are. Of another, the first has to do.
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

  private static Exchange.Forward forward(ByteBuf frame, Consumer<ByteBuf> look) {
    return new Exchange.Forward(
        frame.retain(),
        reply -> {
          look.accept(reply);
          return completedFuture(reply.retain());
        });
  }
}
