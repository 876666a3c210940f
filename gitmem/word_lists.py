"""The stop words and the common words. Use them through `gitmem.terms`."""

# Words that say nothing about a subject: grammar, greetings and filler.
_STOP_WORDS = """
a about above actually after again against ago ahead all almost alone along already also although always am
among an and another any anyone anything anyway are aren around as at away awesome back bad basically be
because been before being below besides best better between bit both but by bye can cannot cant certainly come
continue cool could couldn course currently d definitely did didn do does doesn doing don done dont down
during each either else enough etc even ever every everything exactly excellent far few fine for from further
get gets getting give given go goes going gone good got great had hadn has hasn have haven having he hello
help her here hers hey hi him his hmm how however i if im in indeed instead into is isn it its itself just
kind know least less let lets lgtm like likely little ll look looks lot m made make many may maybe me might
mine more most much must my myself need needs neither never nice no nope nor not nothing now of off often oh
ok okay on once one only onto or other others otherwise our ours out over own per perfect perhaps please pls
pretty probably proceed quite rather re really right s said same say see seem seems several shall she should
shouldn since so some somehow someone something sometimes soon sorry sounds still stuff such sure t take tell
than thank thanks that thats the their them then there these they thing things think this those though thought
through thus to together too toward try trying under understood unless until up upon us use used uses using ve
very via want wanted wants was wasn way we well went were weren what whatever when whenever where whether
which while who whole whom whose why will with within without won would wouldn wow yeah yep yes yet you your
yours

aber als auch auf aus bei bitte danke das dass dem den der diese du ein eine einen es für haben ich ist kann
nach nicht noch nur oder sich sie sind soll und vom von warum was weiter wenn werden wie wir wird zu zum zur
al como con cómo de del el en esta este esto está favor gracias hay la las lo los más para pero por porque que
qué se su sí un una uno au aux avec ce ces cette dans est et faire il je le les mais merci ne nous ou oui pas
peux pourquoi qui sur une vous ao da em isso na não obrigado um uma você

а без бы был была были было быть в вам вас во вот все всегда всех всё вы где да давай дальше для до его если
есть еще ещё же за зачем здесь и из или их к как какая какие какой когда кто ли мне можешь можно мы на над
надо нам нас наш наша наши не нет ни них но ну нужно о об ок он она они оно от отлично очень по под пожалуйста
после почему при привет про продолжай с сейчас спасибо так также там теперь то тоже только тут ты у уже хорошо
чем через что чтобы эта эти это этого этом этот я

一下 一个 可以 什么 怎么 如何 为什 现在 已经 需要 应该 继续 谢谢 好的 没有 还是 然后 如果 因为 所以 时候 帮忙 不要 不是
"""

# Words that turn up in coding chats on any subject. A small store is too small to show that by counting.
# Foreign stop words that are also English words or names, such as "os" and "mit", are here too.
_COMMON_WORDS = """
able accept access account across act action actual add addition address adjust affect agent agree allow
alternative amount analysis analyze answer app appear application apply approach appropriate area argument
arrive ask assume attempt automatic automatically available avoid aware base basic become begin behave
behavior behaviour big bigger block body bottom box branch break bring broke broken bug build built button
call care carefully case catch cause certain change chat check choice choose class clean cleaner cleanup clear
clearly click close code codebase com command comment commit common compare complete completely component
config configuration configure confirm consider consistent console contain content context control convert
copy core correct correctly count cover create current custom data date day deal debug decide decision default
define delete depend des describe description design detail determine dev develop developer development die
diff difference different direct directly directory discuss display doc document documentation dos double drop
due earlier early easier easy edge edit effect empty enable end ensure enter entire entry environment error
exact example except exception execute exist expect explain explanation extra fact fail failure fall false
fast faster feature feel field figure file fill final finally find finish first fit five fix flow focus folder
follow force forget form format forward found four free front full fully function future general generate git
goal group guess guide half hand handle happen happy hard hat head hear high higher hit hold hope hour http
https huge idea identify ignore immediately implement implementation import important improve improvement
include incorrect increase info information initial input inside install instance instruction intend interest
investigate issue item job js keep key land large larger last late later latest lead learn leave left level
line link list live load local location log logic long longer lose lost low lower main maintain major manage
manual manually mark match matter md mean mention merge message method middle mind minor minute miss mit mode
model modify module moment month morning move multiple name near necessary new newer next normal note notice
null number object occur old older open operation option order original os output outside page pair parameter
part particular pass past path pattern people perform person pick piece place plan play plus point possible
potential pour prefer prepare present prevent previous print problem process produce program progress project
prompt proper properly property provide pull purpose push put py question quick quickly raise ran reach read
readme ready real reason receive recent recommend refactor refer reference reflect regression relate release
relevant remain remember remove rename repeat replace repo report repository repro reproduce request require
requirement rerun resolve respond response rest restore result return revert review rewrite root rule run safe
sample save screen script search second section select send sense sent separate separately server service set
setting setup share short shorter show shown side sim similar simple simpler simplify simply sin single sit
situation size skip slightly slow slower small smaller solution solve son sort source space specific specify
src stand standard start state statement status stay step stop store string structure style success
successfully suggest suggestion suite summarize summary support suppose switch system take talk target task
team term terminal test text third three throw time tiny title today tomorrow took tool top total touch
track true ts turn twice two type typo understand unit update usage user usual valid value variable various
verify version view wait walk warning watch week whole wish wonder word work world worth write written wrong
wrote www year yesterday

добавить изменить изменение использовать исправить код который написать напиши объяснить ошибка показать
покажи проблема проверить проверка проект работа сделать сделай создать создай тест файл функция запуск
запустить

使用 代码 文件 问题 修改 添加 测试 运行 错误 功能 项目 实现 检查 修复 创建 函数 方法 显示 更新 解释
修正 追加 確認 実行 実装 変更 作成 関数 問題 説明 表示 ファ ァイ イル テス スト コー
ード エラ ラー
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
COMMON_WORDS = sorted(_COMMON_WORDS.split())
# A pair of Chinese characters that includes one of these is grammar, or straddles two words.
PARTICLES = frozenset("的了吗呢吧啊我你他她它们这那请把被和与或是在就都也很给帮么")
