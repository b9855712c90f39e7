// Trains a small convolutional network to tell which way a noisy line runs, and prints the loss of
// each step. One graph gives the Variables their first values, and another takes a step.
//
//   c++ $(foothill config --cflags) train_convnet.cpp $(foothill config --libs) && ./a.out
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "all_ops.h"
#include "ge/ge_api.h"

namespace {

namespace op = ge::op;
using Sizes = std::vector<int64_t>;

constexpr int kSteps = 40;
constexpr int64_t kBatch = 16;
constexpr int64_t kSide = 8;
constexpr int64_t kClasses = 4;
constexpr int64_t kFeatures = 8 * (kSide / 2) * (kSide / 2);

struct Parameter {
  const char* name;
  Sizes shape;
  ge::Format format;
  float spread;  // Of its first values.
};

// The standard fixes this generator's numbers, so every run is the same.
class Noise {
 public:
  std::vector<float> draw(const Sizes& shape, float spread) {
    std::vector<float> values(ge::Shape(shape).GetShapeSize());
    for (float& value : values) value = (static_cast<float>(engine_() % 2001) / 1000 - 1) * spread;
    return values;
  }

 private:
  std::minstd_rand engine_;
};

std::vector<Parameter> parameters() {
  return {{"filter1", {4, 1, 3, 3}, ge::FORMAT_NCHW, 0.5F},
          {"filter2", {8, 4, 3, 3}, ge::FORMAT_NCHW, 0.25F},
          {"weights", {kFeatures, kClasses}, ge::FORMAT_ND, 0.125F},
          {"bias", {kClasses}, ge::FORMAT_ND, 0.125F}};
}

template <typename T>
ge::Tensor tensor(const Sizes& shape, const std::vector<T>& values,
                  ge::DataType type = ge::DT_FLOAT) {
  return {ge::TensorDesc(ge::Shape(shape), ge::FORMAT_ND, type),
          reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

op::Const number(float value) { return op::Const().set_attr_value(tensor<float>({}, {value})); }

op::Const sizes(const Sizes& values) {
  return op::Const().set_attr_value(
      tensor({static_cast<int64_t>(values.size())}, values, ge::DT_INT64));
}

// The session finds a Variable by its name, whichever graph it is in.
op::Variable variable(const Parameter& parameter, const std::string& suffix = "") {
  op::Variable result(parameter.name + suffix);
  result.update_output_desc_y(ge::TensorDesc(ge::Shape(parameter.shape), parameter.format));
  return result;
}

ge::Graph initialisation(Noise& noise) {
  std::vector<ge::Operator> variables;
  for (const Parameter& parameter : parameters()) {
    const auto first = op::Const().set_attr_value(
        tensor(parameter.shape, noise.draw(parameter.shape, parameter.spread)));
    const auto weights = variable(parameter);
    const auto velocity = variable(parameter, "/velocity");
    op::Assign().set_input_ref(weights).set_input_value(first);
    op::Assign().set_input_ref(velocity).set_input_value(op::ZerosLike().set_input_x(first));
    variables.push_back(weights);
  }
  // A graph has everything that is linked to its inputs, and all of it runs.
  return ge::Graph("initialisation").SetInputs(variables);
}

template <typename Convolution>
Convolution padded() {
  Convolution result;
  result.set_attr_strides({1, 1, 1, 1}).set_attr_pads({1, 1, 1, 1}).set_attr_data_format("NCHW");
  return result;
}

template <typename Pooling>
Pooling halving() {
  Pooling result;
  result.set_attr_ksize({1, 1, 2, 2}).set_attr_strides({1, 1, 2, 2});
  result.set_attr_padding("VALID").set_attr_data_format("NCHW");
  return result;
}

ge::Operator filter_gradient(const ge::Operator& x, const ge::Operator& dy,
                             const Parameter& filter) {
  auto result = padded<op::Conv2DBackpropFilter>();
  result.set_input_x(x).set_input_filter_size(sizes(filter.shape)).set_input_out_backprop(dy);
  result.update_output_desc_y(ge::TensorDesc(ge::Shape(filter.shape), filter.format));
  return result;
}

ge::Graph training_step() {
  const std::vector<Parameter> all = parameters();
  const std::vector<ge::Operator> w = {variable(all[0]), variable(all[1]), variable(all[2]),
                                       variable(all[3])};
  const op::Data images("images");
  const op::Data labels("labels");

  const auto conv1 = padded<op::Conv2D>().set_input_x(images).set_input_filter(w[0]);
  const auto hidden1 = op::Relu().set_input_x(conv1);
  const auto conv2 = padded<op::Conv2D>().set_input_x(hidden1).set_input_filter(w[1]);
  const auto hidden2 = op::Relu().set_input_x(conv2);
  const auto pooled = halving<op::MaxPool>().set_input_x(hidden2);
  const auto features = op::Reshape().set_input_x(pooled).set_input_shape(sizes({-1, kFeatures}));
  const auto logits = op::MatMul().set_input_x1(features).set_input_x2(w[2]).set_input_bias(w[3]);
  const auto entropy =
      op::SoftmaxCrossEntropyWithLogits().set_input_features(logits).set_input_labels(labels);
  const auto loss = op::ReduceMeanD("loss").set_input_x(entropy, "loss").set_attr_axes({0});

  // Each d_ is the gradient of the loss with respect to a value above.
  const auto d_logits = op::Muls().set_input_x(entropy, "backprop").set_attr_value(1.0F / kBatch);
  const auto d_features =
      op::MatMul().set_input_x1(d_logits).set_input_x2(w[2]).set_attr_transpose_x2(true);
  const auto d_pooled =
      op::Reshape().set_input_x(d_features).set_input_shape(op::Shape().set_input_x(pooled));
  const auto d_hidden2 =
      halving<op::MaxPoolGrad>().set_input_x1(hidden2).set_input_x2(pooled).set_input_grad(
          d_pooled);
  const auto d_conv2 = op::ReluGrad().set_input_gradients(d_hidden2).set_input_features(conv2);
  const auto d_hidden1 = padded<op::Conv2DBackpropInput>()
                             .set_input_input_size(op::Shape().set_input_x(hidden1))
                             .set_input_filter(w[1])
                             .set_input_out_backprop(d_conv2);
  const auto d_conv1 = op::ReluGrad().set_input_gradients(d_hidden1).set_input_features(conv1);
  const std::vector<ge::Operator> gradients = {
      filter_gradient(images, d_conv1, all[0]), filter_gradient(hidden1, d_conv2, all[1]),
      op::MatMul().set_input_x1(features).set_input_x2(d_logits).set_attr_transpose_x1(true),
      op::BiasAddGrad().set_input_x(d_logits)};

  for (size_t i = 0; i < all.size(); ++i) {
    op::ApplyMomentum()
        .set_input_var(w[i])
        .set_input_accum(variable(all[i], "/velocity"))
        .set_input_lr(number(0.0625F))
        .set_input_grad(gradients[i])
        .set_input_momentum(number(0.875F))
        .AddControlInput(d_hidden1);  // The last to read a Variable, which must not have changed.
  }
  return ge::Graph("step").SetInputs({images, labels}).SetOutputs({loss});
}

// Lines across, down and along each diagonal, and a one-hot label for each.
std::vector<ge::Tensor> next_batch(Noise& noise) {
  const Sizes shape = {kBatch, 1, kSide, kSide};
  std::vector<float> images = noise.draw(shape, 0.5F);
  std::vector<float> labels(kBatch * kClasses);
  for (int64_t image = 0; image < kBatch; ++image) {
    const int64_t label = image % kClasses;
    const int64_t offset = image / kClasses * 2;
    labels[image * kClasses + label] = 1;
    for (int64_t i = 0; i < kSide; ++i) {
      const Sizes rows = {offset, i, i, i};
      const Sizes columns = {i, offset, (offset + i) % kSide, (offset + kSide - i) % kSide};
      images[(image * kSide + rows[label]) * kSide + columns[label]] += 1;
    }
  }
  return {tensor(shape, images), tensor({kBatch, kClasses}, labels)};
}

int report_failure() {
  std::fprintf(stderr, "%s\n", ge::GEGetErrorMsgV2().GetString());
  return 1;
}

}  // namespace

int main() {
  const std::map<ge::AscendString, ge::AscendString> options;
  if (ge::GEInitialize(options) != ge::SUCCESS) return report_failure();
  ge::Session session(options);
  Noise noise;
  std::vector<ge::Tensor> outputs;
  if (session.AddGraph(0, initialisation(noise)) != ge::SUCCESS ||
      session.AddGraph(1, training_step()) != ge::SUCCESS ||
      session.RunGraph(0, {}, outputs) != ge::SUCCESS) {
    return report_failure();
  }
  std::vector<float> losses;
  for (int step = 0; step < kSteps; ++step) {
    if (session.RunGraph(1, next_batch(noise), outputs) != ge::SUCCESS) return report_failure();
    losses.push_back(*reinterpret_cast<const float*>(outputs[0].GetData()));
    std::printf("step %2d  loss %.7f\n", step, losses.back());
  }
  ge::GEFinalize();
  return losses.back() < losses.front() / 5 ? 0 : 1;
}
