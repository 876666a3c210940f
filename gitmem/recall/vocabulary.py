"""What is known of words before any store is seen. A small store cannot tell which words are common."""

# These say nothing of a subject.
_EMPTY = """
a about above actually after again against ago ahead all almost alone along already also although always am among an
and another any anyone anything anyway are aren around as at away awesome back bad basically be because been before
being below besides best better between bit both but by bye can cannot cant certainly come cool could couldn course
currently definitely did didn do does doesn doing don done dont down during each either else enough etc even ever every
everything exactly excellent far few fine for from further get gets getting give given go goes going gone good got great
had hadn has hasn have haven having he hello help her here hey hi him his hmm how however i if im in indeed instead into
is isn it its itself just kind know least less let lets lgtm like likely little ll look looks lot made make many may
maybe me might mine more most much must my myself need needs neither never nice no nope nor not nothing now of off often
oh ok okay on once one only onto or other others otherwise our ours out over own per perfect perhaps please pls pretty
probably proceed quite rather re really right said same say see seem seems several shall she should shouldn since so
some somehow someone something sometimes soon sorry sounds still stuff such sure take tell than thank thanks that thats
the their them then there these they thing things think this those though thought through thus to together too toward
try trying under understood unless until up upon us use used uses using ve very via want wanted wants was wasn way we
well went were weren what whatever when whenever where whether which while who whole whom whose why will with within
without won would wouldn wow yeah yep yes yet you your yours continue

aber als auch auf aus bei bitte danke das dass dem den der des die diese du ein eine einen es für haben hat ich ist kann
mit nach nicht noch nur oder sich sie sind soll und vom von warum was weiter wenn werden wie wir wird zu zum zur
al como con cómo de del el en esta este esto está favor gracias hay la las lo los más para pero por porque que qué se
sin son su sí un una uno au aux avec ce ces cette dans est et faire il je le les mais merci ne nous ou oui pas peux plus
pour pourquoi qui sur une vous ao com da dos em isso mais na não obrigado os sim um uma você

а без бы был была были было быть вам вас во вот все всегда всех всё вы где да давай дальше для до его если есть еще ещё
же за зачем здесь из или их как какая какие какой когда кто ли мне можешь можно мы на над надо нам нас наш наша наши не
нет ни них но ну нужно об ок он она они оно от отлично очень по под пожалуйста после почему при привет про продолжай
сейчас спасибо так также там теперь то тоже только тут ты уже хорошо чем через что чтобы эта эти это этого этом этот
一下 一个 可以 什么 怎么 如何 为什 现在 已经 需要 应该 继续 谢谢 好的 没有 还是 然后 如果 因为 所以 时候 帮忙 不要 不是
"""

# These turn up in chats on any subject.
_COMMON = """
able accept access account across act action actual add addition address adjust affect agent agree allow alternative
amount analysis analyze answer app appear application apply approach appropriate area argument arrive ask assume
attempt automatic automatically available avoid aware base basic become begin behave behavior behaviour big block body
bottom box branch break bring broke broken bug build built button call care carefully case catch cause certain change
chat check choice choose class clean cleanup clear clearly click close code codebase command comment commit common
compare complete completely component config configuration configure confirm consider consistent console contain
content context control convert copy core correct correctly count cover create current custom data date day deal debug
decide decision default define delete depend describe description design detail determine dev develop developer
development diff difference different direct directly directory discuss display doc document documentation double drop
due early easy edge edit effect empty enable end ensure enter entire entry environment error exact example except
exception execute exist expect explain explanation extra fact fail failure fall false fast feature feel field figure
file fill final finally find finish first fit five fix flow focus folder follow force forget form format forward found
four free front full fully function future general generate git goal group guess guide half hand handle happen happy
hard head hear high hit hold hope hour huge idea identify ignore immediately implement implementation import important
improve improvement include incorrect increase info information initial input inside install instance instruction
intend interest investigate issue item job keep key land large last late later latest lead learn leave left level line
link list live load local location log logic long lose lost low main maintain major manage manual manually mark match
matter mean mention merge message method middle mind minor minute miss mode model modify module moment month morning
move multiple name near necessary new next normal note notice null number object occur old open operation option order
original output outside page pair parameter part particular pass past path pattern people perform person pick piece
place plan play point possible potential prefer prepare present prevent previous print problem process produce program
progress project prompt proper properly property provide pull purpose push put py question quick quickly raise ran
reach read readme ready real reason receive recent recommend refactor refer reference reflect regression relate
release relevant remain remember remove rename repeat replace repo report repository repro reproduce request require
requirement rerun resolve respond response rest restore result return revert review rewrite root rule run safe sample
save screen script search second section select send sense sent separate separately server service set setting setup
share short show shown side similar simple simplify simply single sit situation size skip slightly slow small solution
solve sort source space specific specify src stand standard start state statement status stay step stop store string
structure style success successfully suggest suggestion suite summarize summary support suppose switch system take
talk target task team term terminal test text third three throw time tiny title today told tomorrow took tool top
total touch track true turn twice two type typo understand unit update usage user usual valid value variable various
verify version view wait walk warning watch week whole wish wonder word work world worth write written wrong wrote
year yesterday com http https www js ts md

добав измен испол испра код кода коде котор напиш объяс ошибк покаж пробл прове проек работ сдела созда тест тесты файл
файла файле файлы функц запус
使用 代码 文件 问题 修改 添加 测试 运行 错误 功能 项目 实现 检查 修复 创建 函数 方法 显示 更新 解释
修正 追加 確認 実行 実装 変更 作成 関数 問題 説明 表示 ファ ァイ イル テス スト コー ード エラ ラー
"""

EMPTY = frozenset(_EMPTY.split())
COMMON = frozenset(_COMMON.split())
# A pair of characters with one of these in it is grammar, or straddles two words.
PARTICLES = frozenset("的了吗呢吧啊我你他她它们这那请把被和与或是在就都也很给帮么")

# How a passage opens, or what it holds, when it states an outcome.
CONCLUDING = (
    "recap", "final", "settled", "summar", "to confirm", "confirming:", "to be clear",
    "to sum", "in short", "agreed", "decided", "decision", "conclu",
    "the rule", "the policy", "root cause", "the cause", "the fix", "turned out", "going forward", "from now on",
    "locked", "amend", "supersed", "итог", "решили", "решено", "причина", "总结", "决定", "结论", "原因", "まとめ",
    "結論", "決定",
)  # fmt: skip
# What a chat holds when it changes an earlier outcome.
AMENDING = (
    "amend", "supersed", "no longer", "revised", "revision to", "overrid", "revers", "changed our", "change to the",
    "update to the", "new rule", "new policy", "old rule", "previous rule", "earlier decision", "we settled",
    "we decided", "we agreed", "replaces", "больше не", "отменя", "поправка", "不再", "改为", "改成", "修订", "改定",
    "に変更",
)  # fmt: skip
# Those of them that mean nothing else.
PLAINLY_AMENDING = ("amend", "supersed")
# How the user turns down what the agent has just said.
REJECTING = (
    "no ", "no,", "no.", "nope", "not ", "don't", "do not", "never", "wrong", "careful", "wait", "stop", "neither",
    "still", "that's not", "that's wrong", "that won't", "that didn't", "that doesn't", "it still", "we tried",
    "нет", "не ", "不", "还是", "いいえ", "違",
)  # fmt: skip
# "No errors now, that did it" turns nothing down.
APPROVING = (
    "that did it",
    "works now",
    "now works",
    "that worked",
    "that fixed",
    "solved",
    "thank",
    "perfect",
)
# What a passage holds when it lays down a rule or gives a reason, where another only asks or reports.
SETTLING = (
    " never ", " always ", " only ", " must ", " has to ", " have to ", " unless ", " except", " instead", " because ",
    " rather than ", " exactly ", " don't ", " at least ", " at most ", " stays ", " we use ",
    " we keep ", " rule", " policy", " caused by ", " issue was ", " issue is ", " problem was ", " problem is ",
    " signed off", " required", " means ", "всегда", "никогда", "только", "потому", "из-за", "нельзя", "вместо",
    "必须", "不要", "不能", "只", "因为", "一律",
    "必ず", "ため", "ないで", "のみ", " immer ", " nie ", " nur ", " weil ",
    " siempre ", " nunca ", " porque ", " sempre ", " toujours ", " jamais ", " parce ",
)  # fmt: skip
# The user asking for work.
REQUESTING = (
    "please", "can you", "could you", "can we", "i want", "i'd like", "i would like", "now ", "ok", "also ", "add ",
    "help ", "let's", "/", "@", "[", "<", "请", "帮", "接下来", "and ", "we're going to", "hmm",
)  # fmt: skip
# The agent saying what it is about to do, or has done.
NARRATING = (
    "let me", "let's", "i'll", "i will", "i need to", "i'm going to", "would you like", "i can", "apolog",
    "successfully", "i've ", "next step", "我将", "我先",
)  # fmt: skip
