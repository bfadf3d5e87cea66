"""Patterns for the kinds of thing that shop images say, in Chinese and English. They match folded text.

OCR often loses spaces, so those in English phrases are optional.
"""

ADDRESS = (
    r"https?:|www\.|[a-z0-9]\.(com|cn|net|org|1688)\b|taobao|tmall\.|aliexpress|shop\d{5}|^@\w|©"
    r"|(qq|微信|vx|wechat|旺旺|电话|手机|热线|tel)号?[:.]? ?[a-z]{0,12}\d{5}|(?<!\d)1[3-9]\d{9}(?!\d)"
)
OWNERSHIP = (
    r"盗图|盗用|必究|实拍|拍摄|版权|翻版|转载|水印|淘宝|店铺|店名|掌柜|旺旺|微信|出品"
    r"|copyright|all ?rights|do ?not ?copy|watermark|shutterstock|getty ?images|stock ?photo"
)
# How the names of shops and firms end.
SELLER = (
    r"(店|铺子?|商行|商城|商贸|贸易|外贸|代购|全球购|海淘|工作室|屋|坊|阁|轩|斋|馆|之家|世家|超市|百货"
    r"|[营发销售市]部|公司|厂|专营|专卖|科技|电子|电器|数码|通讯|五金|机械|汽配|车品|服饰|鞋业|美妆|母婴|家纺"
    r"|\bstore|\bshop|\bstudio|\bphotography|\btrading)\W?\d*$"
)
OFFER = (
    r"包邮|免邮|直邮|运费|包退|包换|退换|无理由|发货|现货|到付|顺丰|联保|质保|保修|赔[十百万]"
    r"|正品|保证|保障|专柜|特价|特惠|优惠|促销|大促|秒杀|抢|清仓|限时|限量|[\d一二三五七八]折|折扣|半价"
    r"|[惊底低原现团手动销]价|立减|直降|省\d|券|返现|[买满].{1,6}[送减返赠]|赠|送[礼货]|免费|热[卖销]|爆款"
    r"|畅销|新[品款]|上[市新]|首[发选]|推荐|精选|必备|之选|直销|直供|批发|定[制做]|下单|购买"
    r"|[¥$€£] ?\d|\d ?元|!"
    r"|\b(sale|off|free ?(shipping|delivery|gift|returns?|trial)|buy|save|deals?|offers?|discount|coupon"
    r"|only|(shop|order) ?(now|today)|new ?(arrivals?|in|season)|best ?sellers?|limited|clearance|today|hot"
    r"|collection|guarantee|warranty)\b"
)
# What is claimed for goods. Packages claim the same, but a watermark only names someone.
SELLING_POINT = (
    r"[防耐抗免无不超][\u4e00-\u9fff]|加[厚绒大长宽]|[升高顶特]级|[高优品材音画]质|高[清端档效]|天然|纯[棉正天手银]"
    r"|真[皮丝材]|进口|原[装创厂]|手工|工艺|匠|经典|时尚|简约|复古|潮流|百搭|修身|显瘦|宽松|休闲|轻[薄便奢盈]"
    r"|舒[适服缓]|柔[软顺滑]|透气|亲肤|保[暖温湿鲜]|补水|美白|滋[养润]|清[爽凉新洁]|温和|健康|营养|新鲜|美味"
    r"|口感|安全|环保|节能|静音|智能|便携|快[速充]|持久|强[劲力效]|稳定|容量|功能|设计|材料|面料|尺[寸码]"
    r"|适[用合]|支持|通用|专[用业为]|可[选调折拆]|[套只件片支盒瓶]装|[春夏秋冬][季夏冬装日]|款|享|体验|生活"
    r"|[你您更最让每]"
    r"|\b(new|best|your?|our|the|for|with|and|more|every|premium|quality|hand ?made|natural|organic|fresh"
    r"|soft|comfort\w*|light\w*|durable|\w+proof|portable|easy|fast|smart|classic|style|fashion|design\w*"
    r"|spring|summer|autumn|winter)\b"
)
LABEL = (
    r"含量|净重|配料|成分表|生产日期|保质期|批号|执行标准|许可证|准字|有限公司|制造商|®"
    r"|\b(net ?(wt|weight)|fl\.? ?oz|made ?in|ingredients|co\.?,? ?ltd|serial|[sp]/n|input|output)\b"
    r"|^[e℮]? ?[\d.]+ ?(ml|mg|g|oz|mah|v)\b"
)
HAN = r"[\u4e00-\u9fff]{2}"
