package dev.thaw.codec;

import static dev.thaw.codec.SelectedTopic.ofJson;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class SelectJsonTest {
  @Test
  void membersKeepTheirBytesAndOrder() {
    assertThat(
            ofJson("id", "é", "all", "ship_to", "value_kafka_key")
                .json(
                    "\uFEFF { 'x':'\\'}\\\\', 'é' : 1.50E+2, 'ID':2, '\\u0069d':'\\u0041',"
                        + " 'all':[ 1, {'a':NaN} ], 'ship-to':-0, 'kafka_key':true}\n"))
        .isEqualTo(
            "{'é':1.50E+2,'\\u0069d':'\\u0041','all':[ 1, {'a':NaN} ],'ship-to':-0,"
                + "'kafka_key':true}");
  }

  @Test
  void aPathPassesThroughListsAndDropsScalars() {
    SelectedTopic topic = ofJson("ship.city");

    assertThat(topic.json("{'ship':['x',{'city':1,'y':2},null,[{'y':3}],4]}"))
        .isEqualTo("{'ship':[{'city':1},null,[{}]]}");
    assertThat(topic.json("{'ship':'{\\'city\\':1}'}")).isEqualTo("{}");
    assertThat(ofJson("ship.city", "ship").json("{'ship':'x'}")).isEqualTo("{'ship':'x'}");
  }

  @Test
  void onlyTheLastOfARepeatedNameCounts() {
    assertThat(
            ofJson("id", "n", "ship.city").json("{'id':1,'ship':{'city':1},'n':0,'id':2,'ship':3}"))
        .isEqualTo("{'n':0,'id':2}");
  }

  @Test
  void aValueWithoutFieldsIsLeftOut() {
    assertThat(List.of("", "'text'", "7", "{'id':1", "{'id':1} 2"))
        .allSatisfy(value -> assertThat(ofJson("id").json(value)).isNull());
  }

  @Test
  void anEnvelopeLosesFieldsInSchemaAndPayload() {
    String envelope =
        """
        {'payload':{'id':1,'ssn':2,'note':'n','ship':null,'tags':{'a':{'v':1,'w':2},'b':{'v':3}},
         'pairs':[[1,{'v':1}]]},
         'schema':{'type':'struct','name':'Order','doc':'ssn','fields':[
          {'type':'int32','field':'ssn'},
          {'type':'int32','default':1.0,'field':'id'},
          {'type':'string','field':'note'},
          {'type':'struct','optional':false,'default':{'street':'s'},'field':'ship','fields':[
           {'type':'string','field':'street'},{'type':'string','field':'city'}]},
          {'type':'map','field':'tags','keys':{'type':'string'},'values':%1$s},
          {'type':'map','field':'pairs','keys':{'type':'int32'},'values':%1$s}]}}
        """
            .formatted(
                "{'type':'struct','fields':[{'type':'int8','field':'v'},{'type':'int8','field':'w'}]}");

    assertThat(ofJson("id", "note.x", "ship.city", "tags.a.v", "pairs.v").json(envelope))
        .isEqualTo(
            """
            {'payload':{'id':1,'ship':null,'tags':{'a':{'v':1}}},\
            'schema':{'type':'struct','name':'Order','fields':[\
            {'type':'int32','default':1.0,'field':'id'},\
            {'type':'struct','field':'ship','fields':[{'type':'string','field':'city'}],\
            'optional':true},\
            {'type':'map','field':'tags','keys':{'type':'string'},\
            'values':{'type':'struct','fields':[{'type':'int8','field':'v'}]}}]}}\
            """);
  }

  @Test
  void aJsonSchemaLosesTheRulesThatPruningBreaks() throws IOException {
    try (FakeRegistry registry = new FakeRegistry()) {
      int id =
          registry.register(
              "JSON",
              """
              {'type':'object','required':['id','ssn'],'minProperties':3,'description':'ssn',
               'additionalProperties':false,
               'properties':{'id':{'type':'string','format':'uuid'},'ssn':{'type':'string'},
                'ship':{'oneOf':[{'type':'null'},{'$ref':'#/definitions/Place'}]},
                'bill':{'type':'array','minItems':1,'items':{'$ref':'#/definitions/Place'}}},
               'definitions':{'Place':{'type':'object','required':['city','in'],
                'properties':{'city':{'type':'string'},'in':{'$ref':'#/definitions/Place'}}}}}
              """);
      SelectedTopic topic =
          new SelectedTopic(
              PayloadFormat.JSON_SCHEMA, registry.client(), "id", "ship.city", "bill");

      byte[] value =
          topic.value(Bytes.framed(id, Bytes.json("{'ssn':'1','ship':{'city':'c','in':{}}}")));

      assertThat(value).isEqualTo(Bytes.framed(2, Bytes.json("{'ship':{'city':'c'}}")));
      assertThat(topic.schemaOf(value).replace('"', '\''))
          .isEqualTo(
              """
              {'type':'object','properties':{'id':{'type':'string','format':'uuid'},\
              'ship':{'anyOf':[{'type':'null'},\
              {'type':'object','properties':{'city':{'type':'string'}}}]},\
              'bill':{'type':'array','items':\
              {'type':'object','properties':{'city':{'type':'string'},'in':{}}}}}}\
              """);
    }
  }
}
