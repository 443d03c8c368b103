/* A ROS 2 node's worth of Fast DDS, on types that fastddsgen made from IDL. It obeys lines of input:
 *
 *     subscribe TOPIC TYPE QOS    QOS is best, reliable or latched
 *     advertise TOPIC TYPE QOS
 *     send TOPIC FILE SEC NANOSEC reads CDR, stamps its header unless SEC is 0, and sends it through the type
 *     raw TOPIC FILE              sends the bytes as they are
 *
 * and prints a line of JSON for each participant, endpoint, match and sample. */
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>
#include <fstream>
#include <iostream>
#include <mutex>
#include <sstream>

#include "ros2.cxx"
#include "ros2PubSubTypes.cxx"

using namespace eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;

struct Sample {
    std::string bytes;
    bool raw = false;
    bool whole = false; /* the generated type read it to its end */
};

/* Passes each sample through the generated type, and keeps its bytes. */
struct KeepingType : TopicDataType {
    TopicDataType *generated;

    explicit KeepingType(TopicDataType *type) : generated(type)
    {
        setName(type->getName());
        m_typeSize = 1024;
        m_isGetKeyDefined = false;
    }
    bool pass_through(rtps::SerializedPayload_t *from, rtps::SerializedPayload_t *to)
    {
        void *message = generated->createData();
        bool passed = generated->deserialize(from, message) && generated->serialize(message, to);
        generated->deleteData(message);
        return passed;
    }
    bool serialize(void *data, rtps::SerializedPayload_t *payload) override
    {
        auto *sample = static_cast<Sample *>(data);
        rtps::SerializedPayload_t given(sample->bytes.size());
        given.length = sample->bytes.copy(reinterpret_cast<char *>(given.data), given.max_size);
        return sample->raw ? payload->copy(&given) : pass_through(&given, payload);
    }
    bool deserialize(rtps::SerializedPayload_t *payload, void *data) override
    {
        auto *sample = static_cast<Sample *>(data);
        sample->bytes.assign(reinterpret_cast<char *>(payload->data), payload->length);
        rtps::SerializedPayload_t again(payload->length);
        sample->whole = pass_through(payload, &again) && payload->length - again.length < 4;
        return true;
    }
    std::function<uint32_t()> getSerializedSizeProvider(void *data) override
    {
        return [data] { return static_cast<uint32_t>(static_cast<Sample *>(data)->bytes.size()); };
    }
    void *createData() override
    {
        return new Sample;
    }
    void deleteData(void *data) override
    {
        delete static_cast<Sample *>(data);
    }
    bool getKey(void *, rtps::InstanceHandle_t *, bool) override
    {
        return false;
    }
};

static std::string hex(const void *bytes, size_t size)
{
    std::string text(2 * size, ' ');
    char *to = &text[0];
    for (auto *at = static_cast<const uint8_t *>(bytes); size > 0; size--, at++) {
        *to++ = "0123456789abcdef"[*at >> 4];
        *to++ = "0123456789abcdef"[*at & 15];
    }
    return text;
}

static std::string member(const char *key, const std::string &text)
{
    return std::string(", \"") + key + "\": \"" + text + "\"";
}

static std::string identity(const rtps::GUID_t &guid, const std::vector<uint8_t> &user_data)
{
    return member("guid", hex(guid.guidPrefix.value, 12) + hex(guid.entityId.value, 4)) +
           member("user_data", std::string(user_data.begin(), user_data.end()));
}

static void print(const char *event, const std::string &members)
{
    static std::mutex lock;
    std::lock_guard<std::mutex> held(lock);
    std::cout << "{\"event\": \"" << event << '"' << members << '}' << std::endl;
}

template <typename Proxy> static void print_endpoint(const char *event, const Proxy &about)
{
    bool latched = about.m_qos.m_durability.kind != VOLATILE_DURABILITY_QOS;
    bool reliable = about.m_qos.m_reliability.kind == RELIABLE_RELIABILITY_QOS;
    print(event, member("topic", about.topicName().to_string()) +
                     member("type", about.typeName().to_string()) +
                     member("qos", !reliable ? "best"
                                   : latched ? "latched"
                                             : "reliable") +
                     identity(about.guid(), about.m_qos.m_userData.data_vec()));
}

struct Listener : DomainParticipantListener {
    void on_participant_discovery(DomainParticipant *, rtps::ParticipantDiscoveryInfo &&found) override
    {
        if (found.status == rtps::ParticipantDiscoveryInfo::DISCOVERED_PARTICIPANT)
            print("participant", identity(found.info.m_guid, found.info.m_userData.data_vec()));
    }
    void on_publisher_discovery(DomainParticipant *, rtps::WriterDiscoveryInfo &&found) override
    {
        if (found.status == rtps::WriterDiscoveryInfo::DISCOVERED_WRITER)
            print_endpoint("publisher", found.info);
    }
    void on_subscriber_discovery(DomainParticipant *, rtps::ReaderDiscoveryInfo &&found) override
    {
        if (found.status == rtps::ReaderDiscoveryInfo::DISCOVERED_READER)
            print_endpoint("subscriber", found.info);
    }
    void on_data_available(DataReader *reader) override
    {
        Sample sample;
        for (SampleInfo about; reader->take_next_sample(&sample, &about) == ReturnCode_t::RETCODE_OK;) {
            auto at = std::chrono::duration_cast<std::chrono::nanoseconds>(
                std::chrono::system_clock::now().time_since_epoch());
            if (about.valid_data)
                print("sample", member("topic", reader->get_topicdescription()->get_name()) +
                                    member("type", reader->get_topicdescription()->get_type_name()) +
                                    member("cdr", hex(sample.bytes.data(), sample.bytes.size())) +
                                    ", \"whole\": " + (sample.whole ? "true" : "false") +
                                    ", \"at_ns\": " + std::to_string(at.count()));
        }
    }
};

template <typename Qos> static Qos with_policies(Qos qos, const std::string &word)
{
    qos.reliability().kind = word == "best" ? BEST_EFFORT_RELIABILITY_QOS : RELIABLE_RELIABILITY_QOS;
    qos.durability().kind = word == "latched" ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
    qos.history().depth = 10;
    qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    qos.data_sharing().off();
    return qos;
}

static DomainParticipant *join(DomainId_t domain, Listener *listener)
{
    DomainParticipantQos qos;
    qos.transport().use_builtin_transports = false;
    auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
    udp->receiveBufferSize = 4 << 20;
    qos.transport().user_transports.push_back(udp);
    /* As Jazzy's discovery on localhost does, since loopback has no multicast. */
    rtps::Locator_t localhost;
    rtps::IPLocator::setIPv4(localhost, "127.0.0.1");
    qos.wire_protocol().builtin.initialPeersList.push_back(localhost);
    StatusMask events = StatusMask::data_available();
    auto *participant =
        DomainParticipantFactory::get_instance()->create_participant(domain, qos, listener, events);
    for (TopicDataType *type : std::initializer_list<TopicDataType *>{
             new diagnostic_msgs::msg::dds_::DiagnosticArray_PubSubType,
             new rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_PubSubType,
             new sensor_msgs::msg::dds_::CameraInfo_PubSubType,
             new sensor_msgs::msg::dds_::CompressedImage_PubSubType,
             new sensor_msgs::msg::dds_::Image_PubSubType, new sensor_msgs::msg::dds_::PointCloud2_PubSubType,
             new std_msgs::msg::dds_::String_PubSubType, new tf2_msgs::msg::dds_::TFMessage_PubSubType,
             new vision_msgs::msg::dds_::Detection2DArray_PubSubType,
             new vision_msgs::msg::dds_::Detection3DArray_PubSubType,
             new visualization_msgs::msg::dds_::MarkerArray_PubSubType})
        participant->register_type(TypeSupport(new KeepingType(type)));
    return participant;
}

static Sample read_sample(const std::string &path, std::istream &words)
{
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    Sample sample{bytes.str()};
    uint32_t stamp[2] = {};
    if (words >> stamp[0] >> stamp[1] && stamp[0] != 0)
        sample.bytes.replace(4, sizeof stamp, reinterpret_cast<char *>(stamp), sizeof stamp);
    return sample;
}

int main(int, char **argv)
{
    Listener listener;
    DomainParticipant *participant = join(std::stoi(argv[1]), &listener);
    Publisher *publisher = participant->create_publisher(PUBLISHER_QOS_DEFAULT);
    Subscriber *subscriber = participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
    std::map<std::string, Topic *> topics;
    std::map<std::string, DataWriter *> writers;
    for (std::string line, verb, topic, operand, qos; std::getline(std::cin, line);) {
        std::istringstream words(line);
        words >> verb >> topic >> operand;
        if (verb == "send" || verb == "raw") {
            Sample sample = read_sample(operand, words);
            sample.raw = verb == "raw";
            if (!writers.at(topic)->write(&sample))
                return 1;
            continue;
        }
        words >> qos;
        if (!topics[topic])
            topics[topic] = participant->create_topic(topic, operand, TOPIC_QOS_DEFAULT);
        if (verb == "advertise")
            writers[topic] = publisher->create_datawriter(topics[topic], with_policies(DataWriterQos(), qos));
        else
            subscriber->create_datareader(topics[topic], with_policies(DataReaderQos(), qos));
    }
    participant->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(participant);
}
