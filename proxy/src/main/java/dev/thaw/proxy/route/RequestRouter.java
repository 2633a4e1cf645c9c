package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.OfferedVersions;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.fetch.FetchRoute;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * One client connection's routing: picks the handler for each request. Confined to its event loop.
 */
public final class RequestRouter implements AutoCloseable {
  private final RouteContext archives;
  private final BrokerAddresses addresses;
  private final FetchRoute fetch;
  private final ProduceRoute produce;

  public RequestRouter(
      RouteContext archives, BrokerAddresses addresses, EventExecutor loop, String clientAddress) {
    this.archives = archives;
    this.addresses = addresses;
    this.produce = new ProduceRoute(archives, addresses);
    this.fetch = new FetchRoute(archives, addresses, loop, clientAddress);
  }

  /** The frame is only lent. */
  public RequestPlan plan(RequestHead head, ByteBuf frame, BrokerChannel line) {
    return switch (head.api()) {
      case FETCH -> fetch.plan(head, frame, line);
      case LIST_OFFSETS -> ListOffsetsRoute.plan(archives, head, frame);
      case PRODUCE -> produce.takes(head, frame) ? produce.plan(head, frame) : forward(head, frame);
      case OFFSET_FOR_LEADER_EPOCH ->
          archives.stubs().areWanted()
              ? EpochRoute.plan(archives, head, frame)
              : forward(head, frame);
      case ADD_PARTITIONS_TO_TXN ->
          archives.stubs().areWanted()
              ? TransactionRoute.plan(archives, head, frame)
              : forward(head, frame);
      case DELETE_RECORDS -> DeleteRecordsRoute.plan(archives, head, frame);
      case API_VERSIONS ->
          head.version() > OfferedVersions.latest(ApiKeys.API_VERSIONS)
              ? new RequestPlan.Answer(OfferedVersions.tooNew(head))
              : new RequestPlan.Forward(
                  frame.retain(), reply -> completedFuture(OfferedVersions.intersect(head, reply)));
      default -> forward(head, frame);
    };
  }

  /** Whether this client has been reading cold, while reads wait for memory. */
  public boolean starvesOthers() {
    return fetch.hasReadCold() && archives.history().isShortOfMemory();
  }

  @Override
  public void close() {
    fetch.close();
  }

  private RequestPlan forward(RequestHead head, ByteBuf frame) {
    return new RequestPlan.Forward(
        frame.retain(),
        BrokerAddresses.inReplyTo(head)
            ? reply -> completedFuture(readdress(head, reply))
            : RequestPlan.ReplyStep.UNCHANGED);
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return ReplyCodec.edit(
        head,
        reply,
        head.api().messageType.newResponse(),
        body -> {
          if (body instanceof MetadataResponseData metadata) {
            archives.directory().learn(metadata);
          }
          return addresses.rewrite(body, head.version());
        });
  }
}
