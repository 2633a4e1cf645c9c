package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.OfferedVersions;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.fetch.FetchRoute;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Picks the handler for each request of one client connection, and is confined to that connection's
 * event loop. A Fetch goes to {@link FetchRoute}. Requests that Thaw has no interest in pass
 * through undecoded.
 */
public final class RequestRouter implements AutoCloseable {
  private final RouteContext context;
  private final BrokerAddresses addresses;
  private final TopicHistories histories;
  private final FetchRoute fetch;
  private final ProduceRoute produce;

  public RequestRouter(
      RouteContext context, BrokerAddresses addresses, EventExecutor loop, String clientAddress) {
    this.context = context;
    this.addresses = addresses;
    this.histories = new TopicHistories(context);
    this.produce = new ProduceRoute(context, histories, addresses);
    this.fetch = new FetchRoute(context, histories, addresses, loop, clientAddress);
  }

  /** Says what to do with a request. The caller keeps its reference to the frame. */
  public RequestPlan plan(RequestHead head, ByteBuf frame, BrokerChannel channel) {
    return switch (head.api()) {
      case FETCH -> fetch.plan(head, frame, channel);
      case LIST_OFFSETS -> new ListOffsetsRoute(context, histories).plan(head, frame);
      case PRODUCE -> produce.takes(head, frame) ? produce.plan(head, frame) : forward(head, frame);
      case OFFSET_FOR_LEADER_EPOCH ->
          context.standIns().areWanted()
              ? new EpochRoute(context, histories).plan(head, frame)
              : forward(head, frame);
      case ADD_PARTITIONS_TO_TXN ->
          context.standIns().areWanted()
              ? new TransactionRoute(context, histories).plan(head, frame)
              : forward(head, frame);
      case DELETE_RECORDS -> new DeleteRecordsRoute(context).plan(head, frame);
      case API_VERSIONS -> planVersions(head, frame);
      default -> forward(head, frame);
    };
  }

  /** The client is logging in again, so what the broker has allowed so far no longer counts. */
  public void loginBegins() {
    fetch.endGrants();
  }

  /** Whether this client has read from Iceberg, and some cold read is waiting for memory now. */
  public boolean starvesOthers() {
    return fetch.hasReadCold() && context.replay().isShortOfMemory();
  }

  @Override
  public void close() {
    fetch.close();
  }

  private RequestPlan planVersions(RequestHead head, ByteBuf frame) {
    if (head.version() > OfferedVersions.latest(ApiKeys.API_VERSIONS)) {
      return new RequestPlan.Answer(OfferedVersions.tooNew(head));
    }
    fetch.noteSoftware(
        DecodedRequest.decode(head, frame, new ApiVersionsRequestData())
            .body()
            .clientSoftwareName());
    return new RequestPlan.Forward(
        frame.retain(), reply -> completedFuture(OfferedVersions.intersect(head, reply)));
  }

  private RequestPlan forward(RequestHead head, ByteBuf frame) {
    return new RequestPlan.Forward(
        frame.retain(),
        BrokerAddresses.inReplyTo(head)
            ? reply -> completedFuture(readdress(head, reply))
            : RequestPlan.ReplyEditor.UNCHANGED);
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return ReplyCodec.edit(
        head,
        reply,
        head.api().messageType.newResponse(),
        body -> {
          if (body instanceof MetadataResponseData metadata) {
            context.directory().learn(metadata);
          }
          return addresses.rewrite(body, head.version());
        });
  }
}
