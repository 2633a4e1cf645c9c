package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.thaw.testkit.FrameDamage;
import dev.thaw.testkit.SeededFrames;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Damaged frames are handled or refused, with no hang and no large allocation. {@code -Dseeds=N}
 * tries more, and a failure gives its seed and its bytes.
 */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FuzzTest {
  private static final int SEEDS = Integer.getInteger("seeds", 20);

  /** The frames have a few hundred bytes. This leaves room for loading classes. */
  private static final long MAX_ALLOCATION = 8 << 20;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final BrokerAddresses addresses =
      new BrokerAddresses((nodeId, real) -> Optional.of(new HostPort("thaw", 9193)));
  private int handled;
  private int refused;

  @Test
  void requests() {
    forEachSeedAndVersion(
        List.of(ApiKeys.values()),
        (random, head) -> {
          byte[] sound = frames(random).request(head.api(), head.version(), 7);
          handleRequest(sized(sound));
          byte[] damaged = FrameDamage.to(sound, 0, random);
          attempt(damaged, MalformedFrameException.class, () -> handleRequest(sized(damaged)));
        });
  }

  /** Whatever is thrown for a broker's reply closes its connection. */
  @Test
  void replies() {
    forEachSeedAndVersion(
        Arrays.stream(ApiKeys.values())
            .filter(
                api ->
                    api == ApiKeys.API_VERSIONS
                        || BrokerAddresses.inReplyTo(TestFrames.head(api, api.latestVersion())))
            .toList(),
        (random, head) -> {
          byte[] sound = frames(random).reply(head.api(), head.version(), 7);
          handleReply(head, sized(sound));
          for (int i = 0; i < 5; i++) {
            byte[] damaged = FrameDamage.to(sound, 0, random);
            attempt(damaged, RuntimeException.class, () -> handleReply(head, sized(damaged)));
          }
        });
  }

  @Test
  void streamsCutAnywhere() {
    forEachSeedAndVersion(
        List.of(ApiKeys.PRODUCE, ApiKeys.FETCH),
        (random, head) -> {
          ByteArrayOutputStream stream = new ByteArrayOutputStream();
          for (int i = 0; i < 3; i++) {
            stream.writeBytes(sized(frames(random).request(head.api(), head.version(), i)).array());
          }
          // A frame this short takes most of the harm in its size, key and version.
          stream.writeBytes(
              FrameDamage.to(HexFormat.of().parseHex("000000080003000100000007"), 0, random));
          byte[] bytes = stream.toByteArray();
          attempt(bytes, MalformedFrameException.class, () -> cut(bytes, random));
        });
  }

  private static void cut(byte[] bytes, Random random) {
    UnpooledByteBufAllocator heap = new UnpooledByteBufAllocator(false, true);
    EmbeddedChannel channel = new EmbeddedChannel();
    channel.config().setAllocator(heap);
    channel.pipeline().addLast(new FrameDecoder(100 << 20, RequestHead::check));
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    try {
      for (int at = 0; at < bytes.length; ) {
        int size = Math.min(bytes.length - at, 1 + random.nextInt(90));
        channel.writeInbound(heap.heapBuffer(size).writeBytes(bytes, at, size));
        at += size;
      }
    } finally {
      channel
          .inboundMessages()
          .forEach(f -> received.writeBytes(ByteBufUtil.getBytes((ByteBuf) f)));
      assertThat(channel.inboundMessages()).hasSizeGreaterThanOrEqualTo(3);
      assertThat(bytes).startsWith(received.toByteArray());
      channel.finishAndReleaseAll();
      assertThat(heap.metric().usedHeapMemory()).as("not released").isZero();
    }
  }

  /** What the relay and the routes may do with a request. */
  private static void handleRequest(ByteBuf frame) {
    RequestHead head = RequestHead.of(frame);
    FramePeek.expectsReply(head, frame);
    if (head.api() == ApiKeys.PRODUCE) {
      FramePeek.producesTo(head, frame, (name, id) -> false);
    }
    ApiMessage body =
        DecodedRequest.decode(head, frame, head.api().messageType.newRequest()).body();
    if (head.api() == ApiKeys.PRODUCE) {
      assertThat(FramePeek.expectsReply(head, frame))
          .isEqualTo(!body.toString().contains("acks=0,"));
    }
    if (List.of(ApiKeys.PRODUCE, ApiKeys.FETCH, ApiKeys.DELETE_RECORDS).contains(head.api())) {
      DecodedRequest.decode(head, frame, body).encode().release();
    }
  }

  private void handleReply(RequestHead head, ByteBuf frame) {
    if (head.api() == ApiKeys.API_VERSIONS) {
      OfferedVersions.intersect(head, frame).release();
      return;
    }
    boolean flagged =
        head.api() == ApiKeys.FETCH && FramePeek.fetchNeedsEditing(head.version(), frame);
    ApiMessage body = head.api().messageType.newResponse();
    ReplyCodec.edit(head, frame, body, reply -> addresses.rewrite(reply, head.version())).release();
    if (body instanceof FetchResponseData fetch && !flagged) {
      assertThat(fetch.nodeEndpoints()).isEmpty();
      assertThat(fetch.responses().stream().flatMap(topic -> topic.partitions().stream()))
          .noneMatch(data -> data.errorCode() == Errors.OFFSET_OUT_OF_RANGE.code());
    }
  }

  private void forEachSeedAndVersion(List<ApiKeys> apis, BiConsumer<Random, RequestHead> check) {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      for (ApiKeys api : apis) {
        for (short version : SeededFrames.versions(api)) {
          try {
            check.accept(random, TestFrames.head(api, version));
          } catch (RuntimeException | AssertionError e) {
            throw new AssertionError("seed %d, %s v%d".formatted(seed, api, version), e);
          }
        }
      }
    }
    assertThat(handled).as("damaged frames that passed").isGreaterThan(SEEDS);
    assertThat(refused).as("damaged frames that were refused").isGreaterThan(SEEDS);
  }

  private void attempt(byte[] input, Class<? extends RuntimeException> refusal, Runnable action) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    try {
      action.run();
      handled++;
    } catch (RuntimeException | AssertionError | OutOfMemoryError e) {
      if (!refusal.isInstance(e)) {
        throw new AssertionError(HexFormat.of().formatHex(input), e);
      }
      refused++;
    }
    assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
        .as(() -> "bytes allocated for " + HexFormat.of().formatHex(input))
        .isLessThan(MAX_ALLOCATION);
  }

  private static SeededFrames frames(Random random) {
    return new SeededFrames(random, Map.of());
  }

  private static ByteBuf sized(byte[] frame) {
    return Unpooled.wrappedBuffer(
        ByteBuffer.allocate(4 + frame.length).putInt(frame.length).put(frame).array());
  }
}
