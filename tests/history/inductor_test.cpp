#include "debugger/history/inductor.hpp"

#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"

using namespace warpsight;

namespace {

std::vector<std::string> owned_lines(std::string_view text) {
  const auto lines = split_lines(text);
  return {lines.begin(), lines.end()};
}

const auto model_source = owned_lines(R"(class Lookup(nn.Module):
    def __init__(self):
        self.table = nn.Embedding(100, 64)

    def forward(self, ids):
        return self.table(ids)

class Net(nn.Module):
    @torch.compile
    def forward(self, ids, kinds, picks):
        h = self.words(ids) + self.bias[kinds + 1]
        scores = torch.gather(h, 1, picks)
        return scores.sum()
)");

// In the form that Inductor 2.11 gives that model, less what is not read.
const auto generated_source = owned_lines(R"(# Source node to ATen node mapping:
#   embedding => embedding
#   getitem => index
#   h => add_1
#   scores => gather
# Graph fragment:
#   %add : Tensor "i64[32][1]cuda:0" = PlaceHolder[target=add]
#   %embedding : Tensor = call_function[target=torch.ops.aten.embedding.default](args = (%primals_1, %primals_2), kwargs = {})
#   %index : Tensor = call_function[target=torch.ops.aten.index.Tensor](args = (%primals_3, [%add]), kwargs = {})
#   %add_1 : Tensor = call_function[target=torch.ops.aten.add.Tensor](args = (%embedding, %index), kwargs = {})
#   %gather : Tensor = call_function[target=torch.ops.aten.gather.default](args = (%add_1, 1, %primals_5), kwargs = {})
triton_per_fused_1 = async_compile.triton('triton_per_fused_1', '''
def triton_per_fused_1(in_ptr0, in_ptr1, in_ptr2, in_ptr3, in_ptr4, out_ptr0, xnumel, XBLOCK : tl.constexpr):
    tmp0 = tl.load(in_ptr0 + (r0_2), None)
    tmp6 = tl.load(in_ptr1 + (r0_1), None)
    tmp15 = tl.load(in_ptr3 + (r0_1), None)
    tmp4 = tl.where(tmp0 < 0, tmp0 + 64, tmp0)
    tmp9 = tmp6 < 0
    tmp10 = tl.where(tmp9, tmp6 + 100, tmp6)
    tmp12 = tl.load(in_ptr2 + (tmp4 + 64*tmp10), None)
    tmp19 = tl.where(tmp15 < 0, tmp15 + 50, tmp15)
    tmp21 = tl.load(in_ptr4 + (tmp4 + 64*tmp19), None)
''', device_str='cuda')
            triton_per_fused_1.run(primals_5, primals_2, primals_1, reinterpret_tensor(buf0, (32, ), (1, ), 0), primals_3, buf1, 1, stream=stream0)
)");

history::IndexingOperation operation_checking(const std::string& value) {
  return history::failed_operation(generated_source, 24, "index out of bounds: 0 <= " + value + " < 64").value();
}

}  // namespace

TEST_CASE("each check of a fused kernel leads to its own line of the model", "[history]") {
  const auto embedding = operation_checking("tmp10");
  CHECK(embedding.table_parameter == 2);
  CHECK(line_of_operation(model_source, embedding, "net.words.table.weight", 9) == 6);
  CHECK(history::function_around(model_source, 6) == "forward");

  const auto subscript = operation_checking("tmp19");
  CHECK(subscript.table_parameter == 4);
  CHECK(line_of_operation(model_source, subscript, "net.bias", 9) == 11);

  const auto gather = operation_checking("tmp4");
  CHECK(gather.operation == "gather");
  CHECK(line_of_operation(model_source, gather, "", 9) == 12);
}

TEST_CASE("no line of the model is named where none or several fit", "[history]") {
  CHECK_FALSE(history::failed_operation(generated_source, 24, "index out of bounds: 0 <= tmp99 < 64"));
  CHECK_FALSE(history::failed_operation(generated_source, 3, "index out of bounds: 0 <= tmp4 < 64"));
  CHECK_FALSE(line_of_operation(model_source, operation_checking("tmp10"), "", 9));
  auto twice = model_source;
  twice.emplace_back("        return self.table(others)");
  CHECK_FALSE(line_of_operation(twice, operation_checking("tmp10"), "net.words.table.weight", 9));
}
