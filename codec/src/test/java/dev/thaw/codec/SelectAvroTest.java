package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SelectAvroTest {
  private static final String PAIR = record("Pair", "a:'int'", "b:'int'");

  @AutoClose private final FakeRegistry registry = new FakeRegistry();

  SelectAvroTest() throws IOException {}

  @Test
  void aNamedTypeIsPrunedInOnePlaceAndWholeInAnother() throws IOException {
    String schema =
        record("shop.Order", "gone:" + PAIR, "x:'Pair'", "y:'Pair'", "next:['null','Order']");

    GenericRecord order =
        (GenericRecord)
            select(
                schema,
                "{'gone':{'a':0,'b':0},'x':{'a':1,'b':2},'y':{'a':3,'b':4},'next':null}",
                "y",
                "x.b",
                "next");

    assertThat(order.toString().replace('"', '\''))
        .isEqualTo("{'x': {'b': 2}, 'y': {'a': 3, 'b': 4}, 'next': null}");
    assertThat(order.getSchema().getFullName()).isEqualTo("shop.Order");
  }

  @Test
  void logicalTypesAndNullDefaultsStay() throws IOException {
    String schema =
        """
        {'type':'record','name':'R','doc':'d','aliases':['A'],'note':'n','fields':[
         {'name':'price','doc':'d','type':%s},
         {'name':'n','type':['null','int'],'default':null},
         {'name':'pair','type':%s,'default':{'a':1,'b':2}}]}
        """
            .formatted(Bytes.decimal(7, 2), PAIR);

    GenericRecord kept =
        (GenericRecord)
            select(schema, "{'price':'a','n':null,'pair':{'a':1,'b':2}}", "pair.a", "n", "price");

    assertThat(kept.getSchema().toString())
        .isEqualTo(
            new Schema.Parser()
                .parse(
                    record(
                            "R",
                            "price:" + Bytes.decimal(7, 2),
                            "n:['null','int'],'default':null",
                            "pair:" + record("Pair", "a:'int'"))
                        .replace('\'', '"'))
                .toString());
  }

  @Test
  void aPathNamesAUnionsBranchAndAMapsKey() throws IOException {
    String schema =
        record(
            "R",
            "text:['null','string']",
            "all:{'type':'array','items':['string',%s]}".formatted(PAIR),
            "byKey:{'type':'map','values':'Pair'}");
    String value =
        "{'text':{'string':'t'},'all':[{'string':'s'},{'Pair':{'a':1,'b':2}}],"
            + "'byKey':{'k':{'a':3,'b':4},'other':{'a':5,'b':6}}}";

    assertThat(select(schema, value, "text.a", "all.Pair.b", "byKey.k.a"))
        .hasToString("{'all': [null, {'b': 2}], 'byKey': {'k': {'a': 3}}}".replace('\'', '"'));
    assertThatIllegalStateException()
        .isThrownBy(() -> select(schema, value, "byKey.k.a", "byKey.other.b"))
        .withMessageContaining("the same fields for the keys [k, other]");
  }

  @Test
  void aSchemaFileGivesTheBareSubsetWhateverSizeABlockClaims() {
    String schema = record("R", "list:{'type':'array','items':'int'}", "id:'int'", "pin:'int'");

    assertThat(
            SelectedTopic.ofFile(PayloadFormat.AVRO, schema, "id").value(hex("01 00 00 00 0e 10")))
        .isEqualTo(hex("0e"));
    assertThat(SelectedTopic.ofFile(PayloadFormat.AVRO, "'int'", "id").value(hex("0e"))).isNull();
  }

  @Test
  void aRefusedSubsetGetsItsOwnSubjectForGood() {
    byte[] source = framed(registry.register("AVRO", PAIR), hex("02 04"));
    refuse("/subjects/big-value/versions", 409);

    byte[] first = topic("b").value(source);
    registry.handler = registry::lookUp;

    assertThat(first).isEqualTo(framed(2, hex("04")));
    assertThat(topic("b").value(source)).as("another replica").isEqualTo(first);
    assertThat(registry.versions("big-value")).isEmpty();
  }

  @Test
  void theRegistrysFailuresAreNeverSkipped() {
    byte[] source = framed(registry.register("AVRO", PAIR), hex("02 04"));
    SelectedTopic topic = topic("b");

    refuse("/subjects/.*/versions", 403);
    assertThatIllegalStateException()
        .isThrownBy(() -> topic.value(source))
        .withMessageContaining("Let Thaw write to the subjects whose names start with big-value");
    refuse("/subjects/.*", 503);
    assertThatThrownBy(() -> topic("b").value(source))
        .isInstanceOf(RegistryUnavailableException.class);

    registry.handler = registry::lookUp;
    assertThat(topic.value(source)).isEqualTo(framed(2, hex("04")));
    int requests = registry.requests.get();
    topic.value(source);
    assertThat(registry.requests).hasValue(requests);
  }

  private void refuse(String paths, int status) {
    registry.handler =
        exchange -> {
          if (exchange.getRequestURI().getPath().matches(paths)) {
            FakeRegistry.reply(exchange, status, "{}");
          } else {
            registry.lookUp(exchange);
          }
        };
  }

  private Object select(String schema, String value, String... entries) throws IOException {
    SelectedTopic topic = topic(entries);
    return topic.readAvro(
        topic.value(framed(registry.register("AVRO", schema), avro(schema, value))));
  }

  private SelectedTopic topic(String... entries) {
    return new SelectedTopic(PayloadFormat.AVRO, registry.client(), entries);
  }
}
