// Written on 2027-01-01 by `npm run prices`, from:
// - @pydantic/genai-prices 0.1.13 (MIT, Pydantic Services Inc.)
// - LiteLLM 1.115.1 (MIT, Berri AI)
// - @earendil-works/pi-ai 1.11.0 (MIT, Mario Zechner)

export const MODEL_TABLE: Record<string, string> = {
  anthropic: `claude-2 c=200000 t=none $=8/24
claude-3-5-haiku,claude-3-5-haiku-latest c=200000 t=none $=0.8/4/0.08/1/1.6
claude-3-5-sonnet,claude-3-sonnet c=200000 t=none $=3/15/0.3/3.75/6
claude-3-7-sonnet,claude-3-7-sonnet-latest,claude-sonnet-4,claude-sonnet-4-0 c=200000 t=budget $=3/15/0.3/3.75/6
claude-3-haiku c=200000 t=none $=0.25/1.25/0.03/0.3/0.5
claude-3-opus,claude-3-opus-latest c=200000 t=none $=15/75/1.5/18.75/30
claude-fable-5,claude-mythos-5,claude-mythos-preview c=1000000 o=128000 t=always e=1 $=10/50/1/12.5/20
claude-fable-5-1,claude-mythos-5-1 c=1000000 o=128000 t=always e=1 $=10/50/0.25/12.5/20
claude-fable-5-2,claude-mythos-5-2 c=1000000 o=128000 t=always e=1 $=8/40/0.2/10/16
claude-haiku-4-5 c=200000 o=64000 t=budget $=1/5/0.1/1.25/2
claude-haiku-5-5 c=1000000 o=128000 t=adaptive e=1 $=0.1/0.5/0.01/0.125/0.2>100000>0.5/2.5/0.05/0.625/1
claude-opus-4,claude-opus-4-0,claude-opus-4-1 c=200000 t=budget $=15/75/1.5/18.75/30
claude-opus-4-5 c=200000 o=64000 t=budget e=1 $=5/25/0.5/6.25/10
claude-opus-4-6 c=1000000 o=128000 t=either e=1 $=5/25/0.5/6.25/10
claude-opus-4-7,claude-opus-4-8,claude-opus-5,claude-opus-5-latest c=1000000 o=128000 t=adaptive e=1 $=5/25/0.5/6.25/10
claude-opus-5-5,claude-opus-5-6 c=1000000 o=128000 t=always e=1 $=4/20/0.2/5/8
claude-sonnet-4-5 c=200000 o=64000 t=budget $=3/15/0.3/3.75/6>200000>6/22.5/0.6/7.5/12
claude-sonnet-4-6 c=1000000 o=128000 t=either e=1 $=3/15/0.3/3.75/6
claude-sonnet-5 c=1000000 o=128000 t=adaptive e=1 $=2/10/0.2/2.5/4
claude-sonnet-5-5,claude-sonnet-5-6 c=1000000 o=128000 t=always e=1 $=2/10/0.1/2.5/4
claude-v1 t=none $=8/24`,
  azure: `chat-latest c=400000 i=272000 o=128000 t=effort $=5/30/0.5
codex-mini c=200000 o=100000 t=effort $=1.5/6/0.375
deepseek-v4-pro c=1000000 o=384000 t=effort $=1.925/3.828/0.165
gpt-3.5-turbo,gpt-35-turbo c=4097 o=4096 t=none $=0.5/1.5
gpt-4-0125-preview,gpt-4-1106-preview c=128000 o=4096 t=none $=10/30
gpt-4-turbo,gpt-4-turbo-vision-preview c=128000 o=4096 t=none $=11/33
gpt-4.1 c=1047576 o=32768 t=none $=2/8/0.5 $priority=3.5/14/0.875
gpt-4.1-mini c=1047576 o=32768 t=none $=0.4/1.6/0.1 $priority=0.7/2.8/0.175
gpt-4.1-nano c=1047576 o=32768 t=none $=0.1/0.4/0.025
gpt-4o c=128000 o=16384 t=none $=2.5/10/1.25
gpt-4o-2024-05-13 c=128000 o=16384 t=none $=5/15
gpt-4o-mini c=128000 o=16384 t=none $=0.15/0.6/0.075
gpt-5,gpt-5.1-codex-2025-11-13 c=272000 o=128000 t=effort $=1.25/10/0.125 $priority=2.5/20/0.25
gpt-5-chat c=128000 o=16384 t=none $=1.25/10/0.125
gpt-5-codex,gpt-5.1-codex,gpt-5.1-codex-max c=272000 o=128000 t=effort $=1.25/10/0.125
gpt-5-mini,gpt-5.1-codex-mini-2025-11-13 c=272000 o=128000 t=effort $=0.25/2/0.025 $priority=0.45/3.6/0.045
gpt-5-nano c=272000 o=128000 t=effort $=0.05/0.4/0.005
gpt-5-pro c=272000 o=128000 t=effort $=15/120
gpt-5.1 c=400000 i=272000 o=128000 t=effort $=1.25/10/0.125 $priority=2.5/20/0.25
gpt-5.1-chat c=111616 o=16384 t=effort $=1.25/10/0.125
gpt-5.1-codex-mini c=272000 o=128000 t=effort $=0.25/2/0.025
gpt-5.2,gpt-5.3-codex c=400000 i=272000 o=128000 t=effort $=1.75/14/0.175 $priority=3.5/28/0.35
gpt-5.2-chat,gpt-5.3-chat c=111616 o=16384 t=none $=1.75/14/0.175
gpt-5.2-codex c=272000 o=128000 t=effort $=1.75/14/0.175
gpt-5.2-pro c=400000 i=272000 o=128000 t=effort $=21/168
gpt-5.4 c=1050000 i=922000 o=128000 t=effort $=2.5/15/0.25>272000>5/22.5/0.5 $flex=1.25/7.5>272000>2.5/11.25/0.25 $priority=5/30/0.5>272000>10/45/1
gpt-5.4-mini c=400000 i=272000 o=128000 t=effort $=0.75/4.5/0.075 $flex=0.375/2.25/0.0375 $priority=1.5/9/0.15
gpt-5.4-nano c=400000 i=272000 o=128000 t=effort $=0.2/1.25/0.02 $flex=0.1/0.625/0.01
gpt-5.4-pro c=1050000 i=922000 o=128000 t=effort $=30/180/3>272000>60/270/6 $flex=15/90>272000>30/135
gpt-5.5 c=1050000 i=922000 o=128000 t=effort $=5/30/0.5>272000>10/45/1 $priority=12.5/75/1.25>272000>20/90/2
gpt-5.5-pro c=1050000 o=128000 t=effort $=30/180/3>272000>60/270/6
gpt-5.6 c=922000 o=128000 t=effort $=4/20/0.4/5>272000>8/30/0.8/10 $priority=8/40/0.8/10>272000>16/60/1.6/20
gpt-5.6-cyber c=400000 o=128000 t=always $=12.5/75/1.25/15.625
gpt-5.6-luna c=1050000 i=922000 o=128000 t=effort $=0.2/1.2/0.02/0.25>272000>0.4/1.8/0.04/0.5 $flex=0.1/0.6/0.01/0.125>272000>0.2/0.9/0.02/0.25 $priority=0.4/2.4/0.04/0.5>272000>0.8/3.6/0.08/1
gpt-5.6-sol c=1050000 i=922000 o=128000 t=effort $=4/20/0.4/5>272000>8/30/0.8/10 $flex=2/10/0.2/2.5>272000>4/15/0.4/5 $priority=8/40/0.8/10>272000>16/60/1.6/20
gpt-5.6-terra c=1050000 i=922000 o=128000 t=effort $=2/12/0.2/2.5>272000>4/18/0.4/5 $flex=1/6/0.1/1.25>272000>2/9/0.2/2.5 $priority=4/24/0.4/5>272000>8/36/0.8/10
gpt-6-astra c=1050000 i=922000 o=128000 t=effort $=10/50/1/12.5>272000>20/75/2/25
gpt-6-astra-2026-09-03 c=1050000 i=922000 o=128000 t=effort $=10/50/1/12.5>272000>20/75/2/25 $flex=5/25/0.5/6.25>272000>10/37.5/1/12.5
gpt-6-astra-healthcare c=1050000 o=128000 t=effort $=10/50/1>272000>20/75/2
gpt-6-cyber c=1050000 o=128000 t=effort $=20/100/2/25>272000>40/150/4/50
gpt-6-luna c=1050000 i=922000 o=128000 t=effort $=0.1/0.5/0.01/0.125>272000>0.2/0.75/0.02/0.25 $flex=0.05/0.25/0.005/0.0625>272000>0.1/0.375/0.01/0.125
gpt-6-luna-healthcare c=1050000 o=128000 t=effort $=0.1/0.5/0.01/0.125>272000>0.2/0.75/0.02/0.25
gpt-6-sol c=1050000 i=922000 o=128000 t=effort $=2/10/0.2/2.5>272000>4/15/0.4/5 $flex=1/5/0.1/1.25>272000>2/7.5/0.2/2.5 $priority=4/20/0.4/5>272000>8/30/0.8/10
gpt-6.1-sol c=1050000 i=922000 o=128000 t=effort $=2/10/0.1/2.5>272000>4/15/0.2/5 $flex=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
gpt-6.1-sol-healthcare c=1050000 o=128000 t=effort $=2/10/0.1>272000>4/15/0.2
gpt-6.1-terra c=1050000 i=922000 o=128000 t=effort $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
gpt-6.1-terra-healthcare c=1050000 o=128000 t=effort $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
gpt-6.2-astra c=1050000 i=922000 o=128000 t=effort $=8/40/0.4/10>272000>16/60/0.8/20
gpt-6.2-astra-healthcare,gpt-6.3-astra-healthcare c=1050000 o=128000 t=effort $=8/40/0.4/10>272000>16/60/0.8/20
gpt-6.2-sol c=1050000 i=922000 o=128000 t=effort $=2/10/0.1/2.5>272000>4/15/0.2/5
gpt-6.2-sol-healthcare c=1050000 o=128000 t=effort $=2/10/0.1/2.5>272000>4/15/0.2/5
gpt-6.3-astra c=272000 o=128000 t=always $=8/40/0.4/10>272000>16/60/0.8/20
gpt-chat-latest c=128000 o=128000 t=effort $=5/30/0.5
gpt-daybreak-blue-latest c=1050000 o=128000 t=effort $=5/30/0.5/6.25>272000>10/45/1/12.5
gpt-daybreak-red-latest c=400000 o=128000 t=effort $=12.5/75/1.25/15.625
mistral-large-2402,mistral-large-latest c=32000 o=32000 t=none $=8/24
o1 c=200000 o=100000 t=effort $=15/60/7.5
o1-mini c=128000 o=65536 t=effort $=1.1/4.4/0.55
o1-preview c=128000 $=15/60/7.5
o3 c=200000 o=100000 t=effort $=2/8/0.5
o3-mini c=200000 o=100000 t=effort $=1.1/4.4/0.55
o3-pro c=200000 o=100000 t=effort $=20/80
o4-mini c=200000 o=100000 t=effort $=1.1/4.4/0.28
phi-3-medium-128k-instruct c=131072 $=1/1
phi-3-mini-128k-instruct,phi-3.5-mini-128k-instruct c=131072 $=0.1/0.1
phi-4 c=16384 $=0.07/0.14
phi-4-mini-instruct c=131072 $=0.08/0.35
phi-4-multimodal-instruct c=131072 $=0.05/0.1
phi-4-reasoning-plus c=32768 $=0.07/0.35
wizardlm-2-8x22b $=0.48/0.48`,
  deepseek: `deepseek-chat,deepseek-chat-v3-0324 c=131072 o=8192 t=none $=0.27/1.1/0.07 off=0.135/0.55/0.035 peak=0.5-16.5
deepseek-coder c=128000 o=4096 t=none $=0.14/0.28/0.014
deepseek-flash c=1000000 o=393216 t=effort $=0.3/1.2/0.006 off=0.15/0.6/0.003 peak=1-4,6-10 weekend=off
deepseek-r1 c=65536 o=8192 t=effort $=0.55/2.19/0.14
deepseek-r1-0528,deepseek-reasoner c=131072 o=65536 t=effort $=0.55/2.19/0.14 off=0.135/0.55/0.035 peak=0.5-16.5
deepseek-v3 c=65536 o=8192 t=none $=0.27/1.1/0.07
deepseek-v3.1-terminus c=128000 $=0.27/0.95/0.13
deepseek-v3.2 c=163840 o=163840 t=effort $=0.2288/0.3432
deepseek-v3.2-exp c=128000 $=0.27/0.41
deepseek-v4-flash c=1000000 o=393216 t=effort p=23 $=0.3/1.2/0.006 off=0.15/0.6/0.003 peak=1-4,6-10 weekend=off
deepseek-v4-flash-vision-exp c=1000000 o=393216 t=effort $=0.3/1.2/0.006
deepseek-v4-pro c=1000000 o=393216 t=effort p=76 $=1.32/3.96/0.044 off=0.66/1.98/0.022 peak=1-4,6-10 weekend=off`,
  google: `gemini-1.0-pro,gemini-1.0-pro-vision-001,gemini-pro c=32768 $=0.125/0.375
gemini-1.5-flash c=1000000 $=0.075/0.3/0.01875>128000>0.15/0.6/0.0375
gemini-1.5-pro c=1000000 $=1.25/5>128000>2.5/10
gemini-2.0-flash c=1000000 $=0.1/0.4/0.025///0.7
gemini-2.0-flash-lite c=1000000 $=0.075/0.3
gemini-2.5-flash,gemini-2.5-flash-latest,gemini-2.5-flash-preview-09-2025 c=1048576 o=65536 t=effort $=0.3/2.5/0.03///1 $flex=0.15/1.25/0.03///0.5 $priority=0.54/4.5/0.054///1.8
gemini-2.5-flash-lite c=1048576 o=65536 t=effort $=0.1/0.4/0.01///0.3 $flex=0.05/0.2/0.01///0.15 $priority=0.18/0.72/0.018///0.54
gemini-2.5-flash-preview $=0.15/0.6
gemini-2.5-pro c=1048576 o=65536 t=effort $=1.25/10/0.125>200000>2.5/15/0.25 $flex=0.625/5/0.125>200000>1.25/7.5/0.25 $priority=2.25/18/0.225>200000>4.5/27/0.45
gemini-3-flash-preview c=1048576 o=65536 t=always $=0.5/3/0.05///1 $flex=0.25/1.5/0.05///0.5 $priority=0.9/5.4/0.09///1.8
gemini-3-pro-preview,gemini-3-pro-text-preview $=2/12/0.2>200000>4/18/0.4
gemini-3.1-flash-lite c=1048576 o=65536 t=always $=0.25/1.5/0.025///0.5 $flex=0.125/0.75/0.0125///0.25 $priority=0.45/2.7/0.045///0.9
gemini-3.1-flash-lite-preview c=1048576 o=65536 t=effort $=0.25/1.5/0.025///0.5 $flex=0.125/0.75/0.0125 $priority=0.45/2.7/0.045
gemini-3.1-pro-preview,gemini-3.1-pro-preview-customtools,gemini-pro-latest c=1048576 o=65536 t=always $=2/12/0.2>200000>4/18/0.4 $flex=1/6/0.2>200000>2/9/0.4 $priority=3.6/21.6/0.36>200000>7.2/32.4/0.72
gemini-3.5-flash c=1048576 o=65536 t=always $=1.5/9/0.15 $flex=0.75/4.5/0.08 $priority=2.7/16.2/0.27
gemini-3.5-flash-lite,gemini-flash-lite-latest c=1048576 o=65536 t=always $=0.3/2.5/0.03 $flex=0.15/1.25/0.02 $priority=0.54/4.5/0.05
gemini-3.6-flash,gemini-3.7-flash,gemini-3.8-flash,gemini-flash-latest c=1048576 o=65536 t=always $=1.5/7.5/0.15
gemini-4-argon,gemini-4-carbon c=1048576 o=1048576 t=always $=4/20/0.2 $flex=2/10/0.1 $priority=7.2/36/0.36
gemini-4-hydrogen c=1048576 o=1048576 t=always $=1.5/7.5/0.075 $flex=0.75/3.75/0.0375 $priority=2.7/13.5/0.135
gemini-4-neon c=1048576 o=1048576 t=always $=3/15/0.15 $flex=1.5/7.5/0.075 $priority=5.4/27/0.27
gemini-exp-1114 c=1048576 o=8192 t=none $=0/0>128000>0/0
gemini-exp-1206 c=1048576 o=65535 t=effort $=0.3/2.5/0.03///1
gemini-flash-1.5 $=0.075/0.3/0.01875>128000>0.15/0.6/0.0375
gemini-flash-1.5-8b c=1000000 $=0.0375/0.15/0.01>128000>0.075/0.3/0.02
gemini-gemma-2-27b-it,gemini-gemma-2-9b-it c=8192 o=8192 t=none $=0.35/1.05
gemini-helium c=1048576 o=65536 t=always $=1.5/7.5/0.075
gemini-pro-1.5 c=2000000 $=1.25/5/0.3125>128000>2.5/10/0.625
gemini-robotics-er-2-preview c=131072 o=65536 t=always $=1/5/0.1
gemini-robotics-er-2-streaming-preview c=131072 o=65536 t=effort $=1/5
gemma-2-27b-it $=0.65/0.65
gemma-3-27b-it c=131072 o=8192 t=none $=0/0>128000>0/0
gemma-4-26b-a4b-it,gemma-4-31b-it c=262144 o=32768 t=always $=0/0
gemma-4-26b-a4b-it-maas c=262144 $=0.15/0.6/0.015
learnlm-1.5-pro-experimental c=32767 o=8192 t=none $=0/0>128000>0/0`,
  groq: `deepseek-r1-distill-llama-70b c=131072 $=0.75/0.99
gemma-7b-it $=0.07/0.07
gemma2-9b,gemma2-9b-it,llama-guard-3-8b $=0.2/0.2
llama-3.1-405b-reasoning,llama-3.1-70b-versatile,llama-3.3-70b-versatile,llama3-70b-8192 $=0.59/0.79
llama-3.1-8b-instant,llama3-8b-8192 $=0.05/0.08
llama-3.2-11b-text-preview,llama-3.2-11b-vision-preview $=0.18/0.18
llama-3.2-1b-preview $=0.04/0.04
llama-3.2-3b-preview $=0.06/0.06
llama-3.2-90b-text-preview,llama-3.2-90b-vision-preview $=0.9/0.9
llama-3.3-70b-specdec $=0.59/0.99
llama2-70b-4096 $=0.7/0.8
llama3-groq-70b-8192-tool-use-preview $=0.89/0.89
llama3-groq-8b-8192-tool-use-preview $=0.19/0.19
meta-llama/llama-4-maverick-17b-128e-instruct c=131072 $=0.2/0.6
meta-llama/llama-4-scout-17b-16e-instruct $=0.11/0.34
meta-llama/llama-guard-4-12b c=131072 $=0.2/0.2
meta-llama/llama-prompt-guard-2-22m c=512 o=512 t=none $=0.03/0.03
meta-llama/llama-prompt-guard-2-86m c=512 o=512 t=none $=0.04/0.04
mistral-saba-24b $=0.79/0.79
mixtral-8x7b-32768 $=0.24/0.24
moonshotai/kimi-k2-instruct,moonshotai/kimi-k2-instruct-0905 c=131072 $=1/3/0.5
openai/gpt-oss-120b c=131072 o=65536 t=always $=0.33/0.71/0.165
openai/gpt-oss-20b,openai/gpt-oss-safeguard-20b c=131072 o=65536 t=always $=0.17/0.36/0.09
qwen/qwen3-32b c=131072 $=0.29/0.59
qwen/qwen3.8-27b c=131072 o=16384 t=effort $=0.8/4`,
  mistral: `codestral,codestral-2501 c=256000 $=0.3/0.9
codestral-2508 c=256000 o=128000 t=none $=0.3/0.9/0.03
codestral-latest c=256000 o=128000 t=none $=0.3/0.9
codestral-mamba-latest c=256000 o=256000 t=none $=0.25/0.25/0.025
deepseek-v4-1-flash-1017 c=1048576 o=131072 t=effort $=0.3/1.2/0.007
devstral-2512 c=262144 $=0.4/2/0.04
devstral-latest,devstral-medium-latest,mistral-code-agent-latest c=256000 o=256000 t=effort $=0.4/2/0.04
devstral-small,devstral-small-2505,devstral-small-2507,labs-devstral-small-2512 $=0.1/0.3
devstral-small-latest c=256000 o=256000 t=effort $=0.1/0.3
glm-5-2,zai-glm-5,zai-glm-5-2,zai-glm-latest c=1048576 o=131072 t=effort $=1.4/4.4/0.14
glm-5-latest c=1048576 t=none $=1.4/4.4/0.14
labs-leanstral-1-5,labs-leanstral-1-5-1 c=262144 o=131072 t=effort $=0/0
magistral-medium $=2/5
magistral-medium-latest,mistral-medium-2604,mistral-medium-3,mistral-medium-3-5,mistral-medium-3.5,mistral-medium-latest,mistral-vibe-cli-latest,mistral-vibe-cli-with-tools c=262144 o=262144 t=effort $=1.5/7.5/0.15
magistral-small $=0.5/1.5
magistral-small-latest,mistral-small-2603,mistral-small-latest,mistral-vibe-cli-fast c=262144 o=262144 t=effort $=0.15/0.6/0.015
ministral-14b-2512,ministral-14b-latest,ministral-3-14b-2512 c=262144 o=262144 t=none $=0.2/0.2/0.02
ministral-3-3b-2512 c=131072 o=131072 t=none $=0.1/0.1/0.01
ministral-3-8b-2512,ministral-8b-2512,ministral-8b-latest c=262144 o=262144 t=none $=0.15/0.15/0.015
ministral-3b $=0.04/0.04
ministral-3b-2512,ministral-3b-latest c=262144 o=131072 t=none $=0.1/0.1/0.01
ministral-8b,ministral-8b-2410 $=0.1/0.1
mistral-5-flash c=1048576 o=256000 t=always $=0.21/0.6/0.025
mistral-5-nano c=1048576 o=256000 t=always $=0.105/0.3/0.0125
mistral-7b,open-mistral-7b $=0.25/0.25
mistral-code-fim-latest,mistral-code-latest c=128000 o=128000 t=none $=0.3/0.9/0.03
mistral-embed c=8192 $=0.1/0.1
mistral-large,mistral-large-2407,mistral-large-2411,pixtral-large,pixtral-large-2411 $=2/6
mistral-large-2512,mistral-large-3 c=262144 o=262144 t=none $=0.5/1.5/0.05
mistral-large-4,mistral-large-4-0,mistral-large-latest c=1048576 o=1048576 t=always $=0.7/2.1/0.07
mistral-medium c=262144 o=262144 t=effort $=0.4/2/0.04
mistral-medium-2312 $=2.7/8.1
mistral-medium-2505,mistral-medium-2508,mistral-medium-3-1 $=0.4/2/0.04
mistral-nemo,pixtral-12b,pixtral-12b-latest $=0.15/0.15
mistral-saba,mistral-saba-latest $=0.2/0.6
mistral-small c=32000 o=8191 t=effort $=0.1/0.3/0.01
mistral-small-24b-instruct-2501 $=0.05/0.08
mistral-small-3.1-24b-instruct $=0.351/0.555
mistral-small-3.2-24b-instruct $=0.075/0.2
mistral-tiny c=32000 o=8191 t=none $=0.25/0.25
mixtral-8x22b-instruct $=0.9/0.9
mixtral-8x7b,open-mixtral-8x7b $=0.7/0.7
open-mistral-nemo c=128000 o=128000 t=none $=0.15/0.15
pixtral-large-latest c=128000 o=128000 t=none $=2/6
zai-glm-5-3 c=1048576 o=131072 t=always $=1.4/4.4/0.14
zai-glm-5-3-flash c=1048576 o=131072 t=always $=0.15/0.5/0.03
zai-glm-5-4 c=1048576 o=128000 t=always $=1.4/4.4/0.14`,
  openai: `ada,text-ada-001 $=0.4/0.4
babbage $=0.5/0.5
chat-latest c=400000 i=272000 o=128000 t=effort $=5/30/0.5
chatgpt-4o-latest c=128000 $=5/15
codex-mini,codex-mini-latest c=200000 $=1.5/6/0.375
curie,text-curie-001 $=2/2
davinci,text-davinci-001,text-davinci-002,text-davinci-003 $=20/20
daybreak-blue-latest c=922000 o=128000 t=effort $=5/30/0.5/6.25>272000>10/45/1/12.5
daybreak-red-latest c=272000 o=128000 t=effort $=12.5/75/1.25/15.625>272000>25/112.5/2.5/31.25
gpt-3.5-0301,gpt-3.5-turbo-0301 $=1.5/2
gpt-3.5-turbo,gpt-3.5-turbo-0125,gpt-35-turbo c=16385 o=4096 t=none $=0.5/1.5
gpt-3.5-turbo-0613,gpt-3.5-turbo-instruct,gpt-3.5-turbo-instruct-0914 c=16385 $=1.5/2
gpt-3.5-turbo-1106 c=16385 o=4096 t=none $=1/2
gpt-3.5-turbo-16k,gpt-3.5-turbo-16k-0613,gpt-35-turbo-16k,gpt-35-turbo-16k-0613 c=16385 o=4096 t=none $=3/4
gpt-4,gpt-4-0314,gpt-4-0613 c=8192 o=4096 t=none $=30/60
gpt-4-0125-preview,gpt-4-1106-preview,gpt-4-turbo,gpt-4-turbo-0125-preview,gpt-4-turbo-preview c=128000 o=4096 t=none $=10/30
gpt-4-1106-vision-preview,gpt-4-vision-preview c=128000 $=10/30
gpt-4-32k,gpt-4-32k-0314,gpt-4-32k-0613 c=32000 $=60/120
gpt-4.1 c=1047576 o=32768 t=none $=2/8/0.5 $priority=3.5/14/0.875 $fast=3.5/14/0.875
gpt-4.1-mini c=1047576 o=32768 t=none $=0.4/1.6/0.1 $priority=0.7/2.8/0.175 $fast=0.7/2.8/0.175
gpt-4.1-nano c=1047576 o=32768 t=none $=0.1/0.4/0.025 $priority=0.2/0.8/0.05 $fast=0.2/0.8/0.05
gpt-4.5-preview $=75/150/37.5
gpt-4o c=128000 o=16384 t=none $=2.5/10/1.25 $priority=4.25/17/2.125 $fast=4.25/17/2.125
gpt-4o-2024-05-13 c=128000 o=16384 t=none $=5/15 $priority=8.75/26.25 $fast=8.75/26.25
gpt-4o-mini c=128000 o=16384 t=none $=0.15/0.6/0.075 $priority=0.25/1/0.125 $fast=0.25/1/0.125
gpt-5,gpt-5-1,gpt-5-1-chat,gpt-5-1-chat-latest,gpt-5-1-codex,gpt-5-1-codex-max,gpt-5-codex,gpt-5.1,gpt-5.1-chat c=400000 i=272000 o=128000 t=effort $=1.25/10/0.125 $flex=0.625/5/0.0625 $priority=2.5/20/0.25 $fast=2.5/20/0.25
gpt-5-1-codex-mini,gpt-5-1-mini,gpt-5.1-codex-mini,gpt-5.1-mini c=400000 o=128000 t=effort $=0.25/2/0.025
gpt-5-2,gpt-5-2-chat,gpt-5-2-chat-latest,gpt-5-2-codex,gpt-5.2,gpt-5.2-chat,gpt-5.2-codex c=400000 i=272000 o=128000 t=effort $=1.75/14/0.175 $flex=0.875/7/0.0875 $priority=3.5/28/0.35 $fast=3.5/28/0.35
gpt-5-2-pro-2025-12-11,gpt-5.2-pro c=400000 i=272000 o=128000 t=always $=21/168
gpt-5-3,gpt-5-3-chat,gpt-5-3-chat-latest,gpt-5.3,gpt-5.3-chat c=128000 $=1.75/14/0.175
gpt-5-3-codex,gpt-5.3-codex c=400000 i=272000 o=128000 t=effort $=1.75/14/0.175 $priority=3.5/28/0.35 $fast=3.5/28/0.35
gpt-5-4,gpt-5.4 c=1050000 o=128000 t=effort $=2.5/15/0.25>272000>5/22.5/0.5 $flex=1.25/7.5/0.13>272000>2.5/11.25/0.25 $priority=5/30/0.5 $fast=5/30/0.5
gpt-5-4-mini,gpt-5.4-mini c=400000 i=272000 o=128000 t=effort $=0.75/4.5/0.075 $flex=0.375/2.25/0.0375 $priority=1.5/9/0.15 $fast=1.5/9/0.15
gpt-5-4-nano,gpt-5.4-nano c=400000 i=272000 o=128000 t=effort $=0.2/1.25/0.02 $flex=0.1/0.625/0.01
gpt-5-4-pro,gpt-5.4-pro c=1050000 o=128000 t=always $=30/180>272000>60/270 $flex=15/90>272000>30/135
gpt-5-5,gpt-5-5-chat,gpt-5-5-chat-latest,gpt-5-5-codex,gpt-5.5,gpt-5.5-chat,gpt-5.5-chat-latest,gpt-5.5-codex c=1050000 o=128000 t=effort $=5/30/0.5>272000>10/45/1 $flex=2.5/15/0.25>272000>5/22.5/0.5 $priority=12.5/75/1.25 $fast=12.5/75/1.25
gpt-5-5-pro,gpt-5.5-pro c=1050000 o=128000 t=always $=30/180>272000>60/270 $flex=15/90
gpt-5-6,gpt-5-6-sol,gpt-5.6,gpt-5.6-sol c=1050000 i=922000 o=128000 t=effort $=4/20/0.4/5>272000>8/30/0.8/10 $flex=2/10/0.2/2.5>272000>4/15/0.4/5 $priority=8/40/0.8/10>272000>16/60/1.6/20 $fast=8/40/0.8/10>272000>16/60/1.6/20
gpt-5-6-luna,gpt-5.6-luna c=1050000 i=922000 o=128000 t=effort $=0.2/1.2/0.02/0.25>272000>0.4/1.8/0.04/0.5 $flex=0.1/0.6/0.01/0.125>272000>0.2/0.9/0.02/0.25 $priority=0.4/2.4/0.04/0.5>272000>0.8/3.6/0.08/1 $fast=0.4/2.4/0.04/0.5>272000>0.8/3.6/0.08/1
gpt-5-6-terra,gpt-5.6-terra c=1050000 i=922000 o=128000 t=effort $=2/12/0.2/2.5>272000>4/18/0.4/5 $flex=1/6/0.1/1.25>272000>2/9/0.2/2.5 $priority=4/24/0.4/5>272000>8/36/0.8/10 $fast=4/24/0.4/5>272000>8/36/0.8/10
gpt-5-chat,gpt-5-chat-latest c=400000 i=128000 o=16384 t=effort $=1.25/10/0.125 $flex=0.625/5/0.0625 $priority=2.5/20/0.25 $fast=2.5/20/0.25
gpt-5-mini c=400000 i=272000 o=128000 t=effort $=0.25/2/0.025 $flex=0.125/1/0.0125 $priority=0.45/3.6/0.045 $fast=0.45/3.6/0.045
gpt-5-nano c=400000 i=272000 o=128000 t=effort $=0.05/0.4/0.005 $flex=0.025/0.2/0.0025
gpt-5-pro c=400000 o=272000 t=effort $=15/120
gpt-5.1-chat-latest c=400000 i=128000 o=128000 t=effort $=1.25/10/0.125 $flex=0.625/5/0.0625 $priority=2.5/20/0.25 $fast=2.5/20/0.25
gpt-5.1-codex,gpt-5.1-codex-max c=400000 o=128000 t=effort $=1.25/10/0.125 $flex=0.625/5/0.0625 $priority=2.5/20/0.25 $fast=2.5/20/0.25
gpt-5.2-chat-latest c=400000 i=128000 o=128000 t=effort $=1.75/14/0.175 $flex=0.875/7/0.0875 $priority=3.5/28/0.35 $fast=3.5/28/0.35
gpt-5.3-chat-latest c=128000 o=16384 t=effort $=1.75/14/0.175
gpt-5.5-cyber,gpt-5.5-cyber-preview t=effort $=12.5/75/1.25
gpt-5.6-cyber c=400000 i=272000 o=128000 t=always $=12.5/75/1.25/15.625>272000>25/112.5/2.5/31.25
gpt-6-astra c=1050000 i=922000 o=128000 t=always $=10/50/1/12.5>272000>20/75/2/25 $flex=5/25/0.5/6.25>272000>10/37.5/1/12.5 $priority=20/100/2/25>272000>40/150/4/50 $fast=20/100/2/25>272000>40/150/4/50
gpt-6-astra-healthcare c=1050000 i=922000 o=128000 t=always $=10/50/1>272000>20/75/2 $priority=20/100/2>272000>40/150/4
gpt-6-astra-law c=922000 o=128000 t=effort $=10/50/1>272000>20/75/2
gpt-6-cyber c=1050000 i=922000 o=128000 t=always $=20/100/2/25>272000>40/150/4/50
gpt-6-luna c=1050000 i=922000 o=128000 t=effort $=0.1/0.5/0.01/0.125>272000>0.2/0.75/0.02/0.25 $flex=0.05/0.25/0.005/0.0625>272000>0.1/0.375/0.01/0.125 $priority=0.2/1/0.02/0.25>272000>0.4/1.5/0.04/0.5 $fast=0.2/1/0.02/0.25>272000>0.4/1.5/0.04/0.5
gpt-6-luna-healthcare c=1050000 o=128000 t=effort $=0.1/0.5/0.01/0.125>272000>0.2/0.75/0.02/0.25
gpt-6-rosalind c=922000 o=128000 t=effort $=10/50/1/12.5>272000>20/75/2/25
gpt-6-sol c=1050000 i=922000 o=128000 t=effort $=2/10/0.2/2.5>272000>4/15/0.4/5 $flex=1/5/0.1/1.25>272000>2/7.5/0.2/2.5 $priority=4/20/0.4/5>272000>8/30/0.8/10 $fast=4/20/0.4/5>272000>8/30/0.8/10
gpt-6.1-sol c=1050000 i=922000 o=128000 t=always $=2/10/0.1/2.5>272000>4/15/0.2/5 $flex=1/5/0.05/1.25>272000>2/7.5/0.1/2.5 $priority=4/20/0.2/5>272000>8/30/0.4/10 $fast=4/20/0.2/5>272000>8/30/0.4/10
gpt-6.1-sol-healthcare c=1050000 i=922000 o=128000 t=always $=2/10/0.1>272000>4/15/0.2 $priority=4/20/0.2>272000>8/30/0.4
gpt-6.1-terra c=922000 o=128000 t=effort $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5 $flex=0.5/2.5/0.025/0.625>272000>1/3.75/0.05/1.25 $priority=2/10/0.1/2.5>272000>4/15/0.2/5
gpt-6.1-terra-healthcare c=1050000 o=128000 t=effort $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
gpt-6.2-astra,gpt-6.3-astra c=922000 o=128000 t=always $=8/40/0.4/10>272000>16/60/0.8/20 $priority=16/80/0.8/20>272000>32/120/1.6/40
gpt-6.2-astra-healthcare c=1050000 i=922000 o=128000 t=always $=8/40/0.4/10>272000>16/60/0.8/20 $priority=16/80/0.8>272000>32/120/1.6
gpt-6.2-astra-law c=922000 o=128000 t=effort $=8/40/0.4/10>272000>16/60/0.8/20
gpt-6.2-sol c=922000 o=128000 t=always $=2/10/0.1/2.5>272000>4/15/0.2/5 $priority=4/20/0.2/5>272000>8/30/0.4/10
gpt-6.2-sol-healthcare c=1050000 i=922000 o=128000 t=always $=2/10/0.1/2.5>272000>4/15/0.2/5 $priority=4/20/0.2>272000>8/30/0.4
gpt-6.3-astra-healthcare c=1050000 o=128000 t=always $=8/40/0.4/10>272000>16/60/0.8/20
gpt-chat-latest $=5/30/0.5
gpt-daybreak-blue-latest c=1050000 i=922000 o=128000 t=effort $=5/30/0.5/6.25>272000>10/45/1/12.5
gpt-daybreak-red-latest c=400000 i=272000 o=128000 t=effort $=12.5/75/1.25/15.625>272000>25/112.5/2.5/31.25
gpt-oss-120b c=131072 $=0.039/0.18
gpt-oss-20b c=131072 $=0.029/0.14
gpt-oss-safeguard-20b c=131072 $=0.075/0.3/0.037
gpt-rosalind-discovery t=none $=5/25/0.5
o1 c=200000 o=100000 t=effort $=15/60/7.5
o1-mini c=128000 $=1.1/4.4/0.55
o1-preview c=128000 $=15/60/7.5
o1-pro c=200000 o=100000 t=effort $=150/600
o3 c=200000 o=100000 t=effort $=2/8/0.5 $flex=1/4/0.25 $priority=3.5/14/0.875 $fast=3.5/14/0.875
o3-mini,o3-mini-high c=200000 o=100000 t=effort $=1.1/4.4/0.55
o3-pro c=200000 o=100000 t=effort $=20/80
o4-mini,o4-mini-high c=200000 o=100000 t=effort $=1.1/4.4/0.275 $flex=0.55/2.2/0.138 $priority=2/8/0.5 $fast=2/8/0.5`,
  openrouter: `aion-labs/aion-2.0 c=131072 o=32768 t=always $=0.8/1.6/0.2
aion-labs/aion-3.0 c=131072 o=32768 t=always $=3/6/0.75
aion-labs/aion-3.0-mini c=131072 o=32768 t=always $=0.7/1.4/0.18
aion-labs/aion-3.5 c=262144 o=32768 t=always $=3/6/0.75
aion-labs/aion-3.5-mini c=262144 o=32768 t=always $=0.7/1.4/0.18
amazon/ergo-1.0 c=1048568 o=131072 t=always $=1/3/0.03
amazon/nova-2-lite-v1 c=1000000 o=65535 t=effort $=0.33/2.75
amazon/nova-lite-v1 c=300000 o=5120 t=none $=0.06/0.24
amazon/nova-micro-v1 c=128000 o=5120 t=none $=0.035/0.14
amazon/nova-pro-v1 c=300000 o=5120 t=none $=0.8/3.2
anthropic/claude-fable-5,anthropic/claude-mythos-5 c=1000000 o=128000 t=always $=10/50/1/12.5/20
anthropic/claude-fable-5.1,anthropic/claude-mythos-5.1 c=1000000 o=128000 t=always $=10/50/0.25/12.5/20
anthropic/claude-fable-5.2,anthropic/claude-mythos-5.2 c=1000000 o=128000 t=always $=8/40/0.2/10/16
anthropic/claude-haiku-4.5 c=200000 o=64000 t=effort $=1/5/0.1/1.25/2
anthropic/claude-haiku-5.5 c=1000000 o=128000 t=effort $=0.1/0.5/0.01/0.125/0.2>100000>0.5/2.5/0.05/0.625/1
anthropic/claude-opus-4.1 c=200000 o=32000 t=effort $=15/75/1.5/18.75/30
anthropic/claude-opus-4.5 c=200000 o=64000 t=effort $=5/25/0.5/6.25/10
anthropic/claude-opus-4.6,anthropic/claude-opus-4.7,anthropic/claude-opus-4.8,anthropic/claude-opus-5 c=1000000 o=128000 t=effort $=5/25/0.5/6.25/10
anthropic/claude-opus-5.5,anthropic/claude-opus-5.6 c=1000000 o=128000 t=always $=4/20/0.2/5/8
anthropic/claude-sonnet-4.5 c=1000000 o=64000 t=effort $=3/15/0.3/3.75/6>200000>6/22.5/0.6/7.5/12
anthropic/claude-sonnet-4.6 c=1000000 o=128000 t=effort $=3/15/0.3/3.75/6
anthropic/claude-sonnet-5 c=1000000 o=128000 t=effort $=2/10/0.2/2.5/4
anthropic/claude-sonnet-5.5,anthropic/claude-sonnet-5.6 c=1000000 o=128000 t=always $=2/10/0.1/2.5/4
baidu/ernie-5.5-flash-preview c=1024000 o=921600 t=effort $=0.28/1.13/0.028
baidu/ernie-light-dt-1.0-intl c=1024000 o=131072 t=effort $=1.13/3.94/0.113
bytedance-seed/seed-2-1-turbo c=262144 o=235929 t=effort $=0.5/2.5
bytedance-seed/seed-2.0-lite c=262144 o=131072 t=effort $=0.25/2>128000>0.5/4
bytedance-seed/seed-2.0-mini c=262144 o=131072 t=effort $=0.1/0.4>128000>0.2/0.8
cohere/command-a c=256000 o=8192 t=none $=2.5/10
cohere/command-a-plus c=192000 o=64000 t=effort $=0.3/1.5/0.15
cohere/command-r-08-2024 c=128000 o=4000 t=none $=0.15/0.6
cohere/command-r-plus-08-2024 c=128000 o=4000 t=none $=2.5/10
cohere/command-r7b-12-2024 c=128000 o=4000 t=none $=0.0375/0.15
deepseek/deepseek-chat c=128000 o=16000 t=none $=0.2574/1.0287
deepseek/deepseek-chat-v3-0324 c=163840 o=147456 t=none $=0.25/1
deepseek/deepseek-chat-v3.1 c=163840 o=147456 t=effort $=0.25/0.95/0.13
deepseek/deepseek-r1-0528 c=163840 o=32768 t=always $=0.5/2.15
deepseek/deepseek-v3.1-terminus c=163840 o=147456 t=effort $=0.27/1
deepseek/deepseek-v3.2 c=163840 o=147456 t=effort $=0.26/0.38/0.13
deepseek/deepseek-v3.2-exp c=163840 o=147456 t=effort $=0.27/0.41
deepseek/deepseek-v4-flash c=1048576 o=393216 t=effort $=0.09/0.18/0.018
deepseek/deepseek-v4-flash-0731 c=1048576 o=384000 t=effort $=0.06/0.18/0.015
deepseek/deepseek-v4-flash-vision-exp c=1048576 o=262144 t=effort $=0.2156/0.6468/0.00686
deepseek/deepseek-v4-pro c=1048576 o=393216 t=effort $=0.74374/1.5099/0.21
deepseek/deepseek-v4-pro-0813 c=1048576 o=393216 t=effort $=0.66/1.98/0.022
deepseek/deepseek-v4.1-flash c=1048576 o=943718 t=effort $=0.13/0.59/0.002
deepseek/deepseek-v4.1-flash-1017 c=1048576 o=393216 t=effort $=0.098/0.294/0.00294
deepseek/deepseek-v4.1-flash-1214 c=1048576 o=943718 t=effort $=0.034/0.6/0.0165
elorian/glimpse c=262144 o=256000 t=effort $=0.6/3/0.06
fireworks/ember-1 c=1048576 o=943718 t=effort $=3/15/0.3
google/gemini-2.5-flash-lite c=1048576 o=65535 t=effort $=0.1/0.4/0.01/0.183333
google/gemini-2.5-pro-preview c=1048576 o=65536 t=always $=1.25/10/0.31/1.625>200000>2.5/15/0.25/2.875
google/gemini-3-flash-preview c=1048576 o=65536 t=effort $=0.5/3/0.05/0.583333
google/gemini-3.1-flash-lite,google/gemini-3.1-flash-lite-preview c=1048576 o=65536 t=effort $=0.25/1.5/0.025/0.333333
google/gemini-3.1-pro-preview,google/gemini-3.1-pro-preview-customtools c=1048576 o=65536 t=always $=2/12/0.2/2.375>200000>4/18/0.4/4.375
google/gemini-3.5-flash c=1048576 o=65536 t=always $=1.5/9/0.15/1.58333
google/gemini-3.5-flash-lite c=1048576 o=65536 t=always $=0.3/2.5/0.03/0.383333
google/gemini-3.6-flash,google/gemini-3.7-flash c=1048576 o=65536 t=always $=0.75/3.75/0.075/0.791667
google/gemini-3.8-flash c=1048576 o=65536 t=always $=0.825/4.125/0.0825/0.866667
google/gemini-4-argon,google/gemini-4-carbon,meta/muse-wonder c=1048576 o=943718 t=always $=4/20/0.2
google/gemini-4-hydrogen c=1048576 o=943718 t=always $=1.5/7.5/0.075
google/gemini-4-neon c=1048576 o=943718 t=always $=3/15/0.15
google/gemini-helium c=1048576 o=65536 t=always $=1.5/7.5/0.075
google/gemma-3-12b-it c=131072 o=16384 t=none $=0.05/0.15
google/gemma-3-27b-it c=131072 o=16384 t=none $=0.08/0.16
google/gemma-4-26b-a4b-it c=262144 o=235929 t=effort $=0.06375/0.19125/0.031875
google/gemma-4-26b-a4b-it:free,google/gemma-4-31b-it:free c=262144 o=32768 t=effort $=0/0
google/gemma-4-31b-it c=262144 o=16384 t=effort $=0.2/0.4
ibm-granite/granite-4.2-8b c=131072 o=117964 t=effort $=0.06/0.15/0.015
inclusionai/ling-3.0-flash c=262144 o=32768 t=effort $=0.021/0.063/0.0042
inclusionai/ling-3.1-flash c=1048576 o=262144 t=effort $=0.075/0.225/0.015
inclusionai/ling-3.2-air c=262144 o=32768 t=effort $=0.5/1/0.05
inclusionai/ling-3.2-flash c=262144 o=235929 t=effort $=0.3/0.9/0.06
inclusionai/lingsante-3.1-air-vl c=131072 o=32768 t=effort $=0.12/0.36/0.024
kt/midm-k-3.0-pro c=261795 o=235615 t=effort $=0.2/0.8/0.04
liquid/lfm-2.5-24b-a2b c=128000 o=8192 t=always $=0.05/0.7/0.025
liquid/lfm-3-1.7b c=262144 o=8192 t=always $=0.08/0.2/0.02
liquid/lfm-3-1.7b:free c=262144 o=8192 t=always $=0/0
meta-llama/llama-3.1-70b-instruct c=131072 o=8192 t=none $=0.72/0.72
meta-llama/llama-3.1-8b-instruct c=131072 o=117964 t=none $=0.05/0.08/0.025
meta-llama/llama-3.3-70b-instruct c=131072 o=32768 t=none $=0.59/0.79/0.295
meta-llama/llama-4-maverick c=524288 o=32768 t=none $=0.35/1/0.17
meta-llama/llama-4-scout c=327680 o=16384 t=none $=0.1/0.3
meta/muse-ember c=1048576 o=524288 t=always $=0.1/0.5/0.004
meta/muse-ember-1.1 c=1048576 o=943718 t=always $=0.07/0.35/0.002
meta/muse-glimmer-1.5 c=1048576 o=943718 t=always $=0.3/1.2/0.04
meta/muse-glimmer-30b c=131072 o=16384 t=always $=0.3/1.2/0.04
meta/muse-spark-1.1,meta/muse-spark-1.2,meta/muse-spark-1.3,meta/muse-spark-open c=1048576 o=943718 t=always $=1.25/4.25/0.15
minimax/minimax-m2.5 c=65536 o=58982 t=always $=0.3/1.2/0.06
minimax/minimax-m2.7 c=196608 o=131072 t=always $=0.6/1.8
minimax/minimax-m3 c=524288 o=512000 t=effort $=0.3/1.2/0.06
minimax/minimax-m3.1-flash c=1048576 o=524288 t=always $=0.075/0.3/0.0075
minimax/minimax-m4 c=1048576 o=943718 t=always $=0.8/3.1/0.05
mistralai/codestral-2508 c=256000 o=204800 t=none $=0.3/0.9/0.03
mistralai/ministral-14b-2512 c=262144 o=209715 t=none $=0.2/0.2/0.02
mistralai/ministral-3b-2512 c=131072 o=104857 t=none $=0.1/0.1/0.01
mistralai/ministral-8b-2512 c=262144 o=209715 t=none $=0.15/0.15/0.015
mistralai/mistral-5-flash c=1048576 o=262144 t=always $=0.084/0.24/0.01
mistralai/mistral-5-nano c=1048576 o=262144 t=always $=0.042/0.12/0.005
mistralai/mistral-large-2512 c=262144 o=209715 t=none $=0.5/1.5/0.05
mistralai/mistral-large-4-0 c=1048576 o=262144 t=effort $=0.7/2.1/0.07
mistralai/mistral-medium-3-5 c=262144 o=209715 t=effort $=1.5/7.5
mistralai/mistral-nemo c=131072 o=16384 t=none $=0.029/0.03
mistralai/mistral-small-2603 c=262144 o=209715 t=effort $=0.15/0.6/0.015
mistralai/mistral-small-3.1-24b-instruct c=128000 o=102400 t=none $=0.351/0.555
mistralai/mistral-small-3.2-24b-instruct c=128000 o=16384 t=none $=0.075/0.2
moonshotai/kimi-k2.5 c=262144 o=4096 t=effort $=0.41/2.06/0.07
moonshotai/kimi-k2.6 c=262144 o=235929 t=effort $=0.65/3.41/0.15
moonshotai/kimi-k2.7-code c=262144 o=235929 t=always $=0.63/3.5/0.15
moonshotai/kimi-k3 c=1048576 o=131072 t=effort $=0.192/15.9/0.182
moonshotai/kimi-k3.1-pro c=1048576 o=131072 t=effort $=0.2298/8.991/0.17205
motif-technologies/motif-3,nvidia/nemotron-3-ultra-550b-a55b c=262144 o=235929 t=effort $=0.3/1.2/0.06
nex-agi/nex-ic c=262144 o=235929 t=effort $=0.6/2.4/0.012
nvidia/nemotron-3-nano-30b-a3b c=262144 o=235929 t=effort $=0.06/0.24/0.012
nvidia/nemotron-3-super-120b-a12b c=262144 o=16384 t=effort $=0.075/0.4
nvidia/nemotron-3-ultra-550b-a55b:free,nvidia/nemotron-3.5-lightning:free c=1000000 o=65536 t=effort $=0/0
nvidia/nemotron-3.5-lightning c=262144 o=235929 t=effort $=0.025/0.1/0.005
nvidia/nemotron-3.5-super-vl c=1048576 o=943718 t=effort $=0.15/0.47/0.02
nvidia/nemotron-3.5-super-vl:free c=1000000 o=131072 t=effort $=0/0
openai/gpt-4.1 c=1047576 o=32768 t=none $=2/8/0.5
openai/gpt-4.1-mini c=1047576 o=32768 t=none $=0.4/1.6/0.1
openai/gpt-4.1-nano c=1047576 o=942818 t=none $=0.1/0.4/0.025
openai/gpt-4o c=128000 o=16384 t=none $=2.5/10
openai/gpt-4o-2024-05-13 c=128000 o=4096 t=none $=5/15
openai/gpt-4o-mini c=128000 o=16384 t=none $=0.15/0.6/0.075
openai/gpt-5,openai/gpt-5.1-codex-max c=400000 o=128000 t=always $=1.25/10/0.125
openai/gpt-5-mini c=400000 o=360000 t=always $=0.25/2/0.025
openai/gpt-5-nano c=400000 o=360000 t=always $=0.05/0.4/0.01
openai/gpt-5.1 c=400000 o=128000 t=effort $=1.25/10/0.13
openai/gpt-5.1-codex c=400000 o=128000 t=always $=1.25/10/0.13
openai/gpt-5.1-codex-mini c=400000 o=128000 t=always $=0.25/2/0.025
openai/gpt-5.2,openai/gpt-5.3-codex c=400000 o=128000 t=effort $=1.75/14/0.175
openai/gpt-5.2-chat c=400000 o=32000 t=none $=1.75/14/0.175
openai/gpt-5.2-codex c=400000 o=128000 t=always $=1.75/14/0.175
openai/gpt-5.2-pro c=400000 o=128000 t=always $=21/168
openai/gpt-5.4 c=1050000 o=128000 t=effort $=2.5/15/0.25>272000>5/22.5/0.5
openai/gpt-5.4-mini c=400000 o=128000 t=effort $=0.75/4.5/0.075
openai/gpt-5.4-nano c=400000 o=128000 t=effort $=0.2/1.25/0.02
openai/gpt-5.4-pro,openai/gpt-5.5-pro c=1050000 o=128000 t=always $=30/180>272000>60/270
openai/gpt-5.5 c=1050000 o=128000 t=effort $=5/30/0.5>272000>10/45/1
openai/gpt-5.6-cyber c=400000 o=128000 t=effort $=12.5/75/1.25/15.625>272000>25/112.5/2.5/31.25
openai/gpt-5.6-luna,openai/gpt-5.6-luna-pro c=1050000 o=128000 t=effort $=0.2/1.2/0.02/0.25>272000>0.4/1.8/0.04/0.5
openai/gpt-5.6-sol,openai/gpt-5.6-sol-pro c=1050000 o=128000 t=effort $=5/30/0.5/6.25>272000>10/45/1/12.5
openai/gpt-5.6-terra,openai/gpt-5.6-terra-pro c=1050000 o=128000 t=effort $=2/12/0.2/2.5>272000>4/18/0.4/5
openai/gpt-6-astra,openai/gpt-6-astra-pro c=1050000 o=128000 t=always $=10/50/1/12.5>272000>20/75/2/25
openai/gpt-6-luna,openai/gpt-6-luna-pro c=1050000 o=128000 t=effort $=0.1/0.5/0.01/0.125>272000>0.2/0.75/0.02/0.25
openai/gpt-6-sol,openai/gpt-6-sol-pro c=1050000 o=128000 t=effort $=2/10/0.2/2.5>272000>4/15/0.4/5
openai/gpt-6.1-sol,openai/gpt-6.1-sol-pro,openai/gpt-6.2-sol,openai/gpt-6.2-sol-pro c=1050000 o=128000 t=always $=2/10/0.1/2.5>272000>4/15/0.2/5
openai/gpt-6.1-terra c=1050000 o=128000 t=effort $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
openai/gpt-6.1-terra-pro c=1050000 o=128000 t=always $=1/5/0.05/1.25>272000>2/7.5/0.1/2.5
openai/gpt-6.2-astra,openai/gpt-6.2-astra-pro,openai/gpt-6.3-astra c=1050000 o=128000 t=always $=8/40/0.4/10>272000>16/60/0.8/20
openai/gpt-chat-latest c=400000 o=128000 t=none $=5/30/0.5
openai/gpt-oss-120b c=131072 o=117964 t=always $=0.037/0.17/0.0185
openai/gpt-oss-20b c=131072 o=117964 t=always $=0.03/0.13/0.03
openai/gpt-oss-safeguard-20b c=131072 o=65536 t=always $=0.17/0.36/0.09
particle-ai/particle-1 c=1048576 o=943718 t=effort $=0.07/0.5/0.03
perceptron/perceptron-mk1.5 c=36864 o=8192 t=effort $=0.15/1.5
prime-intellect/intellect-4 c=1048576 o=131072 t=always $=0.1/0.4/0.01
prime-intellect/intellect-4:free c=1048576 o=131072 t=always $=0/0
prism-ml/ternary-bonsai-2-27b c=262144 o=32768 t=effort $=0.075/0.5/0.0375
prism-ml/ternary-bonsai-2-9b c=262144 o=65536 t=effort $=0.08/0.13/0.04
qwen/qwen-2.5-72b-instruct c=32768 o=16384 t=none $=0.36/0.4
qwen/qwen-plus c=1000000 o=32768 t=none $=0.26/0.78/0.052/0.325>256000>0.78/2.34/0.156/0.975
qwen/qwen3-14b c=40960 o=16384 t=effort $=0.12/0.24
qwen/qwen3-235b-a22b-2507 c=262144 o=235929 t=none $=0.14/0.8/0.05
qwen/qwen3-30b-a3b c=40960 o=16384 t=effort $=0.12/0.5
qwen/qwen3-30b-a3b-instruct-2507 c=262144 o=235929 t=none $=0.1/0.3/0.1
qwen/qwen3-32b c=40960 o=16384 t=effort $=0.08/0.28
qwen/qwen3-coder c=262144 o=65536 t=none $=0.3/1/0.1
qwen/qwen3-coder-30b-a3b-instruct c=262144 o=235929 t=none $=0.15/0.6
qwen/qwen3-coder-next c=262144 o=235929 t=none $=0.12/0.8/0.07
qwen/qwen3-next-80b-a3b-instruct c=262144 o=235929 t=none $=0.1/1.1/0.07
qwen/qwen3-vl-235b-a22b-instruct c=262144 o=235929 t=none $=0.21/1.9/0.1
qwen/qwen3-vl-30b-a3b-instruct c=262144 o=16384 t=none $=0.15/0.6
qwen/qwen3-vl-8b-instruct c=262144 o=235929 t=none $=0.25/0.75/0.12
qwen/qwen3.5-122b-a10b c=262144 o=65536 t=effort $=0.26/2.08
qwen/qwen3.5-27b c=262144 o=81920 t=effort $=0.26/2.6
qwen/qwen3.5-35b-a3b c=262144 o=131072 t=effort $=0.065/0.75/0.0325
qwen/qwen3.5-397b-a17b c=262144 o=81920 t=effort $=0.45/3/0.22
qwen/qwen3.5-9b c=262144 o=40960 t=effort $=0.081/0.119/0.073
qwen/qwen3.5-flash-02-23 c=1000000 o=65536 t=effort $=0.065/0.26
qwen/qwen3.5-plus-02-15 c=1000000 o=65536 t=effort $=0.26/1.56>256000>0.325/1.95
qwen/qwen3.5-plus-20260420 c=1000000 o=65536 t=effort $=0.3/1.8//0.375>256000>0.375/2.25//0.46875
qwen/qwen3.6-27b c=262144 o=32768 t=effort $=0.45/3.2/0.1
qwen/qwen3.6-35b-a3b c=262144 o=65536 t=effort $=0.117/0.878/0.105
qwen/qwen3.6-flash c=1000000 o=65536 t=effort $=0.1875/1.125//0.234375>256000>0.75/3//0.9375
qwen/qwen3.6-plus c=1000000 o=65536 t=effort $=0.325/1.95//0.40625>256000>1.3/3.9//1.625
qwen/qwen3.7-max c=1000000 o=131072 t=effort $=1.475/4.425/0.295/1.84375
qwen/qwen3.7-plus c=1000000 o=131072 t=effort $=0.32/1.28/0.064/0.4>256000>0.96/3.84/0.192/1.2
qwen/qwen3.8-2.4t-a95b c=1000000 o=900000 t=always $=2/6/0.25
qwen/qwen3.8-27b c=262144 o=235929 t=effort $=0.06/1.96/0.059
qwen/qwen3.8-flash c=1000000 o=131072 t=effort $=0.15/0.47/0.016/0.2
qwen/qwen3.8-max-0902 c=1000000 o=131072 t=always $=2/6/0.25/2.5
qwen/qwen3.8-max-prime c=1000000 o=131072 t=always $=4/12/0.5
qwen/qwen4-35b-a3b c=500000 o=65536 t=effort $=0.02/0.15
qwen/qwen4-max c=1000000 o=131072 t=effort $=1.425/4.275/0.07125/1.78125
radixark/daisyrose-27b c=262144 o=235929 t=effort $=0.2/2.5/0.05
recursive/flint-v1.1:free c=262144 o=235929 t=always $=0/0
reflection/beam-1.0-501b-a23b c=1048576 o=131072 t=always $=0.125/0.4/0.015
rekaai/reka-edge c=16384 o=14745 t=none $=0.1/0.1
sakana/fugu-max c=1000000 o=128000 t=always $=2/6/0.25
sakana/fugu-ultra,sakana/fugu-ultra-v2 c=1000000 o=128000 t=always $=5/30/0.5>272000>10/45/1
sakana/sakana-namazu c=262144 o=65536 t=effort $=1.9/6/0.3
scaledown/toolcall-fast:free c=100000 o=90000 t=none $=0/0
scaledown/toolcall:free c=1000000 o=900000 t=none $=0/0
stepfun/step-3.7-flash c=256000 o=230400 t=always $=0.2/1.15/0.04
stepfun/step-5 c=1000000 o=64000 t=always $=1/2.7/0.1
subquadratic/subq-savant-1.5 c=4194304 o=32768 t=always $=0.05/0.25/0.005
tencent/hy4 c=1048576 o=65536 t=effort $=0.417/1.2505/0.021
tencent/hy4-flash c=1048576 o=65536 t=effort $=0.07/0.281/0.003
thinkingmachines/inkling c=1048576 o=262144 t=effort $=1.2/5/0.27
thinkingmachines/inkling-2-mini c=1048576 o=65536 t=effort $=0.02475/0.099/0.01176
thinkingmachines/inkling-2-small c=1048576 o=943718 t=always $=0.15/0.5/0.03
thinkingmachines/inkling-small c=524288 o=262144 t=effort $=0.45/1.2/0.1
upstage/solar-mini-4-5 c=524288 o=131072 t=effort $=0.03/0.12/0.003
upstage/solar-pro-4-contributor c=524288 o=131072 t=effort $=0.09/0.36/0.018
upstage/solar-pro4 c=524288 o=131072 t=effort $=0.15/0.6/0.03
x-ai/grok-4.20 c=2000000 o=1800000 t=effort $=1.25/2.5/0.2>200000>2.5/5/0.4
x-ai/grok-4.3 c=1000000 o=900000 t=effort $=1.25/2.5/0.2>200000>2.5/5/0.4
x-ai/grok-4.5 c=500000 o=450000 t=always $=2/6/0.3>200000>4/12/0.6
x-ai/grok-4.6,x-ai/grok-4.7 c=500000 o=450000 t=always $=2/6/0.5>200000>4/12/1
xiaomi/mimo-v2.6-flash c=1048576 o=131072 t=effort $=0.14/0.28/0.0028
xiaomi/mimo-v2.6-flash-mopd c=1048576 o=32768 t=effort $=0.5/1/0.05
xiaomi/mimo-v2.6-pro c=1048576 o=131072 t=effort $=0.435/0.87/0.0036
xiaomi/mimo-v2.6-pro-ultraspeed c=1048576 o=131072 t=effort $=4.35/8.7/0.036
z-ai/glm-4.5-air c=131072 o=98304 t=effort $=0.2/1.1/0.03
z-ai/glm-4.6 c=202752 o=131072 t=effort $=0.5/2/0.1
z-ai/glm-4.6v c=131072 o=32768 t=effort $=0.3/0.9/0.05
z-ai/glm-4.7 c=202752 o=131072 t=effort $=0.4/1.75/0.08
z-ai/glm-4.7-flash c=131072 o=117964 t=effort $=0.0605/0.4
z-ai/glm-5 c=198000 o=128000 t=effort $=0.6/1.9/0.119
z-ai/glm-5.1 c=200000 o=128000 t=effort $=0.966/3.036/0.1794
z-ai/glm-5.2 c=1048576 o=943718 t=effort $=0.62/2.42/0.14
z-ai/glm-5.3 c=1048576 o=943718 t=always $=0.0774/1.554/0.0765
z-ai/glm-5.3-flash c=1310720 o=943718 t=always $=0.042/0.184/0.041
z-ai/glm-5.3-flashx,z-ai/glm-5.3-flashx-legal c=1048576 o=131072 t=always $=0.37/1.25/0.075
z-ai/glm-5.3-prime c=1000000 o=131072 t=always $=1.68/5.28/0.336
z-ai/glm-5.3:free c=1048576 o=943718 t=always $=0/0
z-ai/glm-5.4 c=1048576 o=943718 t=always $=1.4/4.4/0.26
z-ai/glm-5v-turbo c=202752 o=131072 t=effort $=1.2/4/0.24`,
  xai: `grok-2,grok-2-1212,grok-2-latest,grok-2-vision,grok-2-vision-1212,grok-2-vision-latest c=32768 $=2/10
grok-3,grok-3-beta,grok-3-latest c=131072 $=3/15/0.75
grok-3-fast,grok-3-fast-beta,grok-3-fast-latest c=131072 $=5/25/1.25
grok-3-mini,grok-3-mini-beta,grok-3-mini-latest c=131072 $=0.3/0.5/0.075
grok-3-mini-fast,grok-3-mini-fast-beta,grok-3-mini-fast-latest c=131072 $=0.6/4/0.15
grok-4,grok-4-0709,grok-4-latest c=256000 $=3/15/0.75
grok-4-1-fast,grok-4-1-fast-non-reasoning,grok-4-1-fast-non-reasoning-latest,grok-4-1-fast-reasoning,grok-4-1-fast-reasoning-latest,grok-4-fast,grok-4-fast-non-reasoning,grok-4-fast-non-reasoning-latest,grok-4-fast-reasoning,grok-4-fast-reasoning-latest c=2000000 $=0.2/0.5/0.05
grok-4.20 c=1000000 o=1000000 t=effort p=179 $=1.25/2.5/0.2>199999>2.5/5/0.4
grok-4.20-0309,grok-4.20-0309-reasoning,grok-4.20-beta,grok-4.20-beta-0309,grok-4.20-beta-0309-reasoning,grok-4.20-beta-latest,grok-4.20-beta-latest-reasoning,grok-4.20-beta-reasoning,grok-4.20-experimental-beta-0304,grok-4.20-experimental-beta-0304-reasoning,grok-4.20-experimental-beta-latest,grok-4.20-experimental-beta-reasoning-latest,grok-4.20-reasoning,grok-4.20-reasoning-gv2,grok-4.20-reasoning-latest c=1000000 o=1000000 t=effort p=179 $=1.25/2.5/0.2>200000>2.5/5/0.4
grok-4.20-0309-non-reasoning,grok-4.20-beta-0309-non-reasoning,grok-4.20-beta-latest-non-reasoning,grok-4.20-beta-non-reasoning,grok-4.20-experimental-beta-0304-non-reasoning,grok-4.20-experimental-beta-non-reasoning-latest,grok-4.20-non-reasoning,grok-4.20-non-reasoning-gv2,grok-4.20-non-reasoning-latest c=1000000 o=1000000 t=none p=177 $=1.25/2.5/0.2>200000>2.5/5/0.4
grok-4.3,grok-4.3-latest c=1000000 o=1000000 t=effort p=185 $=1.25/2.5/0.2>199999>2.5/5/0.4
grok-4.5,grok-4.5-latest,grok-latest c=500000 o=500000 t=always p=1208 $=2/6/0.3>199999>4/12/0.6
grok-4.6,grok-4.6-latest,grok-4.7,grok-4.7-latest c=500000 o=500000 t=always p=1208 $=2/6/0.5>199999>4/12/1
grok-build-0.1 c=256000 o=256000 t=effort $=1/2/0.2>199999>2/4/0.4
grok-build-latest c=500000 o=500000 t=effort p=1208 $=2/6/0.3>200000>4/12/0.6
grok-code-fast,grok-code-fast-1,grok-code-fast-1-0825 c=256000 o=256000 t=effort $=0.2/1.5/0.02`,
};
