"""Failed encodes from public bug trackers, each with its model-labelled cause.

Addresses keep only their low bits. Where a report omits a value, the flag is left out, with two
stand-ins: tilelang#2630's type and outer box, and cudnn-frontend#853's negative stride.
"""

import json

import pytest

REPORTS = {
    "flashinfer-ai/flashinfer#2232": (
        "--type BFLOAT16 --dims 64,16,1,7721128 --strides 128,2,4096 "
        "--box 64,16,1,1 --swizzle 128B --address 0x7f0000000000 --error 1",
        "arguments",
        ["strides[1] is 2 bytes", "extent 1"],
    ),
    "NVIDIA/cutlass#947": (
        "--type FLOAT16 --dims 1024,1024,1 --strides 2048,2097152 "
        "--box 64,128,1 --swizzle 128B --address 0 --error 1",
        "unexplained",
        ["address is null"],
    ),
    "NVIDIA/recsys-examples#86": (
        "--type BFLOAT16 --dims 128,0,4 --strides 1024,256 "
        "--box 64,128,1 --swizzle 128B --address 0 --error 1",
        "arguments",
        ["dims[1] is 0"],
    ),
    "thu-ml/SageAttention#334": (
        "--type FLOAT32 --dims 128,931,931,24,1 --strides 476672,512,443781632,2305843002684583936 "
        "--box 128,1,1,1,1 --swizzle NONE --address 0x7f0000000000 --error 1",
        "arguments",
        ["strides[3]", "2^40"],
    ),
    "Dao-AILab/flash-attention#1706": (
        "--type BFLOAT16 --dims 128,1,8,282843 --strides 2048,256,2048 "
        "--box 64,128,1,1 --swizzle 128B --address 0x7f0000000000 --error 801",
        "architecture",
        ["9.0"],
    ),
    "flashinfer-ai/flashinfer#2274": (
        "--type BFLOAT16 --dims 128,7,2,24 --strides 256,1792,3584 "
        "--box 64,8,1,1 --swizzle 128B --address 0x7f0000000000 --error 700",
        "sticky-error",
        ["earlier work"],
    ),
    "vllm-project/vllm#13961": (
        "--type FLOAT16 --dims 64,1,32,1 --strides 12288,128,0 "
        "--box 64,192,1,1 --swizzle 128B --address 0x7f0000000000 --error 715",
        "sticky-error",
        ["earlier work"],
    ),
    "Soul-AILab/SoulX-FlashTalk#9": (
        "--type BFLOAT16 --dims 128,257,40,1 --strides 10240,256,0 "
        "--box 64,176,1,1 --swizzle 128B --address 0x7f0000000000 --error 999",
        "driver",
        ["cannot look up"],
    ),
    "vllm-project/vllm#51486": (
        "--type BFLOAT16 --dims 512,64,0 --box 64,16,1 --address 0",
        "arguments",
        ["dims[2] is 0"],
    ),
    "tile-ai/tilelang#2578": (
        "--type FLOAT16 --dims 128,8,8,1 --swizzle 128B --error 1 --channels 128 --pixels 16",
        "arguments",
        ["channels_per_pixel is 128", "swizzle"],
    ),
    "vllm-project/vllm#49922": (
        "--type BFLOAT16 --dims 512,64,0 --strides 1024,65536 "
        "--box 64,64,1 --swizzle 128B --address 0 --error 1",
        "arguments",
        ["dims[2] is 0"],
    ),
    "sgl-project/sglang#1413": (
        "--type UINT8 --dims 12288,1,1 --strides 12288,0 "
        "--box 128,8,1 --swizzle 128B --address 0x7f0000000600 --error 700",
        "sticky-error",
        ["earlier work"],
    ),
    "vllm-project/vllm#56665": (
        "--type BFLOAT16 --dims 0,1,1,327680 --strides 0,0,1024 "
        "--box 64,64,1,1 --swizzle 128B --address 0 --error 1",
        "arguments",
        ["dims[0] is 0"],
    ),
    "guoqingbao/xinfer#302": (
        "--type UINT8 --dims 4096,1216,1 --strides 4096,0 "
        "--box 128,128,1 --swizzle 128B --address 0x7f0000000200 --error 700",
        "sticky-error",
        ["earlier work"],
    ),
    "tile-ai/tilelang#1931": (
        "--type FLOAT32 --dims 1733,128 --strides 6932 ",
        "arguments",
        ["strides[0] is 6932", "1736"],
    ),
    "tile-ai/tilelang#2630": (
        "--type FLOAT16 --box 48,1 --swizzle 32B ",
        "arguments",
        ["box[0] is 48", "32 bytes"],
    ),
    "vllm-project/vllm#28125": (
        "--type BFLOAT16 --dims 128,16,1,17123 --strides 256,256,4096 "
        "--box 64,128,1,1 --swizzle 128B --address 0x7f0000000000 --error 700",
        "sticky-error",
        ["earlier work"],
    ),
    "sgl-project/sglang#19404": (
        "--type 16U4_ALIGN8B --dims 4096,6,1 --strides 2048,0 "
        "--box 256,32,1 --swizzle 128B --address 0x7f0000000400 --error 999",
        "driver",
        ["cannot look up"],
    ),
    "NVIDIA/cudnn-frontend#853": (
        "--type FLOAT16 --dims 256,8,1,1 --strides 512,16384,-2147483648 "
        "--box 64,2,1,1 --swizzle 128B --error 1",
        "arguments",
        ["strides[2]", "2^40"],
    ),
    "pytorch/FBGEMM#4637": (
        "--type BFLOAT16 --dims 532,532,4,4 --strides 0,0,0 "
        "--box 64,128,1,1 --swizzle 128B --address 0",
        "none",
        ["address is null", "every stride is 0"],
    ),
}


def as_cutlass_dump(flags):
    words = flags.split()
    given = dict(zip(words[::2], words[1::2], strict=True))
    if not {"--address", "--dims", "--strides", "--box", "--error"} <= set(given):
        return None

    def padded(values, filler):
        return "(" + ",".join((values.split(",") + [filler] * 5)[:5]) + ")"

    types = {"UINT8": 0, "FLOAT16": 6, "FLOAT32": 7, "BFLOAT16": 9, "16U4_ALIGN8B": 13}
    return (
        f"format         {types[given['--type']]}\n"
        f"dim            {given['--dims'].count(',') + 1}\n"
        f"gmem_address   {given['--address']}\n"
        f"globalDim      {padded(given['--dims'], '1')}\n"
        f"globalStrides  {padded('2,' + given['--strides'], '0')}\n"
        f"boxDim         {padded(given['--box'], '1')}\n"
        f"swizzle        {3 if given['--swizzle'] == '128B' else 0}\n"
        f"Error: Failed to initialize the TMA descriptor {given['--error']}\n"
    )


@pytest.mark.parametrize("source", REPORTS)
def test_report_gives_its_cause(gpushim, source):
    flags, cause, phrases = REPORTS[source]
    results = [gpushim("tma", "--json", *flags.split())]
    if dump := as_cutlass_dump(flags):
        results.append(gpushim("tma", "--json", input=dump))
    for result in results:
        [found] = json.loads(result.stdout)["maps"]
        assert (found["cause"], result.returncode) == (cause, int(cause != "none"))
        if cause != "arguments":
            assert len(found["problems"]) <= 1
        for phrase in phrases:
            assert phrase in " ".join(found["problems"] + found["hints"])
