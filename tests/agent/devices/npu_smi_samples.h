// Made-up output in the forms that npu-smi prints.
#pragma once

namespace benchlane::agent::samples {

inline constexpr char kTwoChipCard[] = R"(a log line
+--------------------------------------------------------------------------+
| npu-smi 25.1.0       Version: 25.1.7                                     |
+---------------+--------------+-------------------------------------------+
| NPU  Name     | Health       | Power(W)  Temp(C)   Hugepages-Usage(page) |
| Chip Phy-ID   | Bus-Id       | AICore(%) Memory-Usage(MB) HBM-Usage(MB)  |
+===============+==============+===========================================+
| 5  Ascend910  | OK           | 151.5     41        1    / 2              |
| 0  10         | 0000:AB:00.0 | 37        3    / 4       50001/ 65536     |
+---------------+--------------+-------------------------------------------+
| 5  Ascend910  | Warning      | -         43        0    / 0              |
| 1  11         | 0000:AD:00.0 | 512       0    / 0       2900 / 65536     |
+===============+==============+===========================================+
| NPU Chip | Process id | Process name | Process memory(MB) | Process id in container |
| 5   0    | 4001       | train        | 47000              | 17                      |
| 5   1    | 4002       |              | 120                | NA                      |
| No running processes found in NPU 6                                                 |
)";

inline constexpr char kTwoChipCardMap[] =
    "\tNPU ID    Chip ID    Chip Logic ID    Chip Phy-ID    Chip Name   \n"
    "\t5         0          2                10             Ascend 910  \n"
    "\t5         1          3                11             Ascend 910  \n"
    "\t5         2          -                -              Mcu         \n";

inline constexpr char kInferenceCard[] = R"(
| npu-smi 22.0.4       Version: 22.0.4                        |
| NPU     Name    | Health  | Power(W)    Temp(C)             |
| Chip    Device  | Bus-Id  | AICore(%)   Memory-Usage(MB)    |
| 2304    310P3   | Alarm   | NA          -5                  |
| 0       1       | NA      | 0           1500 / 21000        |
)";

inline constexpr char kFlatCard[] = R"(
| npu-smi 25.7.0       Version: 25.7.0                                             |
| NPU ID | Name        | Health       | Power(W)    Temp(C)  Hugepages-Usage(page) |
|        |             | Bus-Id       | NPU Util(%) Memory-Usage(MB) HBM-Usage(MB) |
| 3      | Ascend950PR | Critical     | 199.0       50       0 / 0                 |
|        |             | 0000:0A:00.0 | 8           0 / 0            5100/ 131072  |
| NPU ID               | Process id   | Process name     | Process memory(MB)      |
| 3                    | 77           | serve            | 90                      |
)";

inline constexpr char kFlatCardMap[] =
    "NPU ID    Slot ID    Chip ID    Chip Phy-ID    Chip Name\n"
    "3         9          1          7              Ascend950PR\n"
    "-1        9          2          -              Mcu\n";

}  // namespace benchlane::agent::samples
