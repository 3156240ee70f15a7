# The report's fixed words. The report model translates the English ones for any other language.
English:
  one_run: 'One simulated run on {model}. The quotes are simulated: no real person said them.'
  small_model: A model this small is good for exploring arguments, not for forecasting.
    Its cast seldom changes side, whatever happens.
  for: For
  against: Against
  undecided: Undecided
  objections: Objections most likely to spread
  changed: Who changed their mind
  nobody_moved: No agent's stance ended {distance} or more from where it started.
  moved: from {start} to {end}, most of all in round {n}
  after_event: after the hypothetical “{event}”
  after_post: while answering {name}
  advice: What to change or prepare
  public: The public
  loud: What is loud (likes and shares)
  held: What the public holds
  public_for: The public for, at the end
  public_against: The public against, at the end
  crowd: The public is a numeric crowd of {size}, sampled from a model's estimates for each segment.
    Its members are not model agents.
  record_tested: Adjusted by the record of {model} on {cases} real questions, where 9 in 10 shares fell
    within {margin} points of the truth.
  record_listed: 'Not backtested: the error of {model} is unknown. A backtest can score it.'
  record_untested: '{model} has no record on real polls, so its crowd is only illustrative, and no public
    shares or probabilities are given. A backtest can score it.'
  record_failed: '{model} did no better than guessing on {cases} backtest cases, so its crowd is only
    illustrative, and no public shares or probabilities are given. Score a larger model with
    a backtest.'
  probability: Probability
  filed: To resolve it
  predictions: Predictions
  horizon: Horizon
  confidence: Confidence
  low: low
  medium: medium
  high: high
  assumes: Assumes
  overturned: Would be overturned
  criteria: Success criteria
  met: Met
  not_met: Not met
  unclear: Unclear
  finding: Finding {n}
  over_time: Stance over time
  sentiment: Sentiment over time
  scale: 'From -1 (against) to +1 (for), on: {proposition}'
  round_column: Round
  mean: Mean
  start: Start
  end: End
  moments: Key moments
  round: Round {n}
  stakeholders: Stakeholders
  agent: Agent
  stake: Stake
  method: Method
  method_text: '{model} played the cast (agents: {agents}, rounds: {rounds}), and {writer} wrote this
    report. The cast was chosen to cover every side, so its counts are not a poll. Code computed every
    figure and checked every quote; it cannot check that a source bears out the claim that cites it.'
  sources: Sources
  footer: 'Citations traced to their sources: {traced}. Repaired: {repaired}. Removed as untraceable:
    {removed}. Parts sent back to their writer: {rewritten}. All quotes are simulated.'
  no_answer: No answer could be traced to the run.
  announcement: The announcement
  researched: What research told the cast
  event: Hypothetical event in round {n}
  interview: Interview with {name}
  agents: Agents in the cast
  rounds: Rounds played
  posts: Public posts
  for_start: Agents for, at the start
  against_start: Agents against, at the start
  undecided_start: Agents undecided, at the start
  mean_start: Mean stance at the start
  for_end: Agents for, at the end
  against_end: Agents against, at the end
  undecided_end: Agents undecided, at the end
  mean_end: Mean stance at the end
  title: Report
  judgement: Text without a citation is the model's judgement.
  no_posts: 'Nobody posted (agents: {agents}, rounds: {rounds}), so this run shows no objections and supports no prediction.'
  hypothetical: hypothetical event
  user_written: written by the user
  changed_side: '{then} then, {end} at the end'
  events_notice: 'This run includes hypothetical events. They were injected as a test, and the cast took them as real:'
  draft_effect: Before any event, after round {n}
  no_draft_effect: The first event came in the first round, so the draft's own effect was not measured.
  event_effect: With the hypothetical events, at the end
  sides_after_events: 'The sides at the end, after the hypothetical events:'
  for_before_event: Agents for, before the first hypothetical event
  against_before_event: Agents against, before the first hypothetical event
  undecided_before_event: Agents undecided, before the first hypothetical event
  mean_before_event: Mean stance, before the first hypothetical event
  objection_list: Objections ({count})
  objection_list_note: In rank order.
  uptake_note: Counts are of a simulated cast, not a poll.
  most_taken_up: 'Most taken up, by number: {ranks}.'
  added_by_rehearsal: 'Added by the rehearsal, by number: {ranks}.'
  unmatched_rounds: 'The counts omit these rounds, which were not matched to the list: {rounds}.'
  no_open_objections: No objection is open.
  severity_high: ●●● High severity
  severity_medium: ●●○ Medium severity
  severity_low: ●○○ Low severity
  kind_wording: Wording
  kind_omission: Omission
  kind_policy: Policy
  objector: 'Who: {who}'
  draft_quote: 'The draft says:'
  remedy: 'Would satisfy them:'
  origin_round: First raised in round {n} of the rehearsal
  origin_after_event: First raised in round {n} of the rehearsal, after a hypothetical event
  origin_user: Added by the author
  uptake: Taken up by {count} of {total} in the cast
  no_uptake: Not taken up by the cast
  history_count: 'Supporting past comments: {count}'
  pinned_answer: '{name}, in a simulated interview'
  welcomed: What will be welcomed
  list_changed: The list has changed since the rest of this report was written.
  sides: Where the cast ended
  private_message: private message in the story
  uptake_figure: Agents who had taken up “{text}” by round {n}
  negative_response_figure: Agents who responded negatively to the post by {name} in round {n}
  no_posts_with_list: 'Nobody posted in public (agents: {agents}, rounds: {rounds}), so this run
    supports no finding or prediction.'
  coverage_complete: The writers were given every post and private message ({total}).
  coverage_truncated: The writers were given every post and private message ({total}), with long
    ones shortened to fit.
  coverage_by_objection: The run was too large to be read whole. The writers were given {count}
    of its {total} posts and private messages, taken in turn from each objection's posts and from
    those matched to no objection. The list's counts use the whole run.
  coverage_by_side: The run was too large to be read whole. The writers were given {count} of its
    {total} posts and private messages, balanced between the sides.
Spanish:
  one_run: 'Una sola simulación con {model}. Las citas son simuladas: ninguna persona real las dijo.'
  small_model: Un modelo tan pequeño sirve para explorar argumentos, no para pronosticar.
    Sus personajes casi nunca cambian de bando, pase lo que pase.
  for: A favor
  against: En contra
  undecided: Indecisos
  objections: Objeciones con más probabilidad de extenderse
  changed: Quién cambió de opinión
  nobody_moved: Ningún agente terminó a {distance} o más de su postura inicial.
  moved: de {start} a {end}, sobre todo en la ronda {n}
  after_event: tras el supuesto «{event}»
  after_post: al responder a {name}
  advice: Qué cambiar o preparar
  public: El público
  loud: Lo que más suena (me gusta y compartidos)
  held: Lo que piensa el público
  public_for: Público a favor al final
  public_against: Público en contra al final
  crowd: El público es una multitud numérica de {size}, muestreada a partir de las estimaciones de un
    modelo para cada segmento. Sus miembros no son agentes de un modelo.
  record_tested: Ajustado según el historial de {model} en {cases} preguntas reales, donde 9 de cada 10
    porcentajes quedaron a menos de {margin} puntos de la realidad.
  record_listed: 'Sin validar: se desconoce el error de {model}. Un backtest puede medirlo.'
  record_untested: '{model} no tiene historial en encuestas reales, así que su multitud es solo ilustrativa
    y no se dan porcentajes ni probabilidades. Un backtest puede medirlo.'
  record_failed: '{model} no superó al azar en {cases} casos de prueba, así que su multitud es solo
    ilustrativa y no se dan porcentajes ni probabilidades. Mida un modelo mayor con un backtest.'
  probability: Probabilidad
  filed: Para resolverla
  predictions: Predicciones
  horizon: Plazo
  confidence: Confianza
  low: baja
  medium: media
  high: alta
  assumes: Supone
  overturned: Quedaría refutada
  criteria: Criterios de éxito
  met: Cumplido
  not_met: No cumplido
  unclear: Incierto
  finding: Hallazgo {n}
  over_time: Postura a lo largo del tiempo
  sentiment: Sentimiento a lo largo del tiempo
  scale: 'De -1 (en contra) a +1 (a favor), sobre: {proposition}'
  round_column: Ronda
  mean: Media
  start: Inicio
  end: Final
  moments: Momentos clave
  round: Ronda {n}
  stakeholders: Partes interesadas
  agent: Agente
  stake: Interés
  method: Método
  method_text: '{model} interpretó el reparto (agentes: {agents}, rondas: {rounds}) y {writer} escribió
    este informe. El reparto se eligió para cubrir todas las posturas, así que sus recuentos no son
    una encuesta. El código calculó cada cifra y comprobó cada cita; no puede comprobar que una fuente
    respalde la afirmación que la cita.'
  sources: Fuentes
  footer: 'Citas rastreadas hasta su fuente: {traced}. Corregidas: {repaired}. Eliminadas por no poder
    rastrearse: {removed}. Partes devueltas a su autor: {rewritten}. Todas las citas son simuladas.'
  no_answer: No se pudo rastrear ninguna respuesta en la simulación.
  announcement: El anuncio
  researched: Lo que la investigación aportó al reparto
  event: Suceso hipotético en la ronda {n}
  interview: Entrevista con {name}
  agents: Agentes del reparto
  rounds: Rondas jugadas
  posts: Mensajes públicos
  for_start: Agentes a favor al inicio
  against_start: Agentes en contra al inicio
  undecided_start: Agentes indecisos al inicio
  mean_start: Postura media al inicio
  for_end: Agentes a favor al final
  against_end: Agentes en contra al final
  undecided_end: Agentes indecisos al final
  mean_end: Postura media al final
  title: Informe
  judgement: El texto sin cita es juicio del modelo.
  no_posts: 'Nadie publicó nada (agentes: {agents}, rondas: {rounds}), así que esta simulación no muestra objeciones ni respalda predicciones.'
  hypothetical: suceso hipotético
  user_written: escrito por el usuario
  changed_side: 'entonces {then}, al final {end}'
  events_notice: 'Esta simulación incluye sucesos hipotéticos. Se introdujeron como prueba y el reparto los tomó por reales:'
  draft_effect: Antes de todo suceso, tras la ronda {n}
  no_draft_effect: El primer suceso llegó en la primera ronda, así que no se midió el efecto del borrador por sí solo.
  event_effect: Con los sucesos hipotéticos, al final
  sides_after_events: 'Los bandos al final, tras los sucesos hipotéticos:'
  for_before_event: Agentes a favor antes del primer suceso hipotético
  against_before_event: Agentes en contra antes del primer suceso hipotético
  undecided_before_event: Agentes indecisos antes del primer suceso hipotético
  mean_before_event: Postura media antes del primer suceso hipotético
  objection_list: Objeciones ({count})
  objection_list_note: Por orden de importancia.
  uptake_note: Los recuentos son de un reparto simulado, no una encuesta.
  most_taken_up: 'Las más secundadas, por número: {ranks}.'
  added_by_rehearsal: 'Añadidas por el ensayo, por número: {ranks}.'
  unmatched_rounds: 'Los recuentos omiten estas rondas, que no se cotejaron con la lista: {rounds}.'
  no_open_objections: No hay objeciones abiertas.
  severity_high: ●●● Gravedad alta
  severity_medium: ●●○ Gravedad media
  severity_low: ●○○ Gravedad baja
  kind_wording: Redacción
  kind_omission: Omisión
  kind_policy: Decisión de fondo
  objector: 'Quién: {who}'
  draft_quote: 'El borrador dice:'
  remedy: 'Les satisfaría:'
  origin_round: Surgió en la ronda {n} del ensayo
  origin_after_event: Surgió en la ronda {n} del ensayo, tras un suceso hipotético
  origin_user: Añadida por el autor
  uptake: Secundada por {count} de {total} en el reparto
  no_uptake: Nadie del reparto la secundó
  history_count: 'Comentarios anteriores que la respaldan: {count}'
  pinned_answer: '{name}, en una entrevista simulada'
  welcomed: Qué será bien recibido
  list_changed: La lista ha cambiado desde que se escribió el resto de este informe.
  sides: Cómo terminó el reparto
  private_message: mensaje privado dentro de la historia
  uptake_figure: Agentes que habían secundado «{text}» hasta la ronda {n}
  negative_response_figure: Agentes que respondieron negativamente al mensaje de {name} de la ronda
    {n}
  no_posts_with_list: 'Nadie publicó nada (agentes: {agents}, rondas: {rounds}), así que esta simulación
    no respalda hallazgos ni predicciones.'
  coverage_complete: Los redactores recibieron todos los mensajes públicos y privados ({total}).
  coverage_truncated: Los redactores recibieron todos los mensajes públicos y privados ({total}),
    con los largos abreviados.
  coverage_by_objection: La simulación era demasiado grande para leerla entera. Los redactores recibieron
    {count} de sus {total} mensajes públicos y privados, tomados por turno de los de cada objeción
    y de los que no corresponden a ninguna. Los recuentos de la lista usan toda la simulación.
  coverage_by_side: La simulación era demasiado grande para leerla entera. Los redactores recibieron
    {count} de sus {total} mensajes públicos y privados, equilibrados entre los bandos.
Chinese:
  one_run: 这是用 {model} 进行的一次模拟。引语均为模拟生成，并非真人所言。
  small_model: 如此小的模型适合探索论点，不适合预测。无论发生什么，其角色都很少改变立场。
  for: 支持
  against: 反对
  undecided: 未定
  objections: 最可能扩散的反对意见
  changed: 谁改变了看法
  nobody_moved: 没有角色的最终立场与开始时相差 {distance} 或以上。
  moved: 从 {start} 到 {end}，主要发生在第{n}轮
  after_event: 在假设的“{event}”之后
  after_post: 在回应{name}时
  advice: 需要修改或准备的事项
  public: 公众
  loud: 声量（点赞与转发）
  held: 公众的实际看法
  public_for: 结束时支持的公众
  public_against: 结束时反对的公众
  crowd: 公众是由 {size} 人组成的数值人群，依据模型对各群体的估计抽样得出，其成员不是模型角色。
  record_tested: 已根据 {model} 在 {cases} 个真实问题上的记录校正；其中九成比例与真实值相差不超过 {margin} 个百分点。
  record_listed: 未经回测：{model} 的误差未知。可通过回测评分。
  record_untested: '{model} 没有真实民调上的记录，因此人群仅作示意，不给出公众比例或概率。可通过回测评分。'
  record_failed: '{model} 在 {cases} 个回测案例中不优于猜测，因此人群仅作示意，不给出公众比例或概率。可通过回测为更大的模型评分。'
  probability: 概率
  filed: 记录结果所用编号
  predictions: 预测
  horizon: 时间范围
  confidence: 置信度
  low: 低
  medium: 中
  high: 高
  assumes: 前提
  overturned: 推翻条件
  criteria: 成功标准
  met: 达成
  not_met: 未达成
  unclear: 不明确
  finding: 发现{n}
  over_time: 立场变化
  sentiment: 情绪变化
  scale: 从 -1（反对）到 +1（支持），命题：{proposition}
  round_column: 轮次
  mean: 平均
  start: 开始
  end: 结束
  moments: 关键时刻
  round: 第{n}轮
  stakeholders: 利益相关方
  agent: 角色
  stake: 利害关系
  method: 方法
  method_text: '{model} 扮演了全部角色（角色：{agents}，轮次：{rounds}），本报告由 {writer} 撰写。角色的选择旨在覆盖各方，因此人数不是民意调查。所有数字由代码计算，所有引语经代码核对；但代码无法核实来源是否支持引用它的论断。'
  sources: 来源
  footer: 已追溯到来源的引用：{traced}。已修正：{repaired}。因无法追溯而删除：{removed}。退回重写的部分：{rewritten}。所有引语均为模拟生成。
  no_answer: 无法从本次模拟中找到可追溯的答案。
  announcement: 公告
  researched: 调研提供给角色的信息
  event: 第{n}轮的假设事件
  interview: 对{name}的采访
  agents: 角色数
  rounds: 已进行的轮次
  posts: 公开帖子数
  for_start: 开始时支持的角色
  against_start: 开始时反对的角色
  undecided_start: 开始时未定的角色
  mean_start: 开始时的平均立场
  for_end: 结束时支持的角色
  against_end: 结束时反对的角色
  undecided_end: 结束时未定的角色
  mean_end: 结束时的平均立场
  title: 报告
  judgement: 未注明来源的文字是模型的判断。
  no_posts: 没有人发帖（角色：{agents}，轮次：{rounds}），因此本次模拟没有显示任何反对意见，也无法支持任何预测。
  hypothetical: 假设事件
  user_written: 由用户撰写
  changed_side: 当时{then}，结束时{end}
  events_notice: 本次模拟包含假设事件。它们是为测试而加入的，角色将其当作真实消息：
  draft_effect: 事件发生前（第{n}轮后）
  no_draft_effect: 首个事件发生在第一轮，因此未能测得草稿本身的效果。
  event_effect: 包含假设事件（结束时）
  sides_after_events: 假设事件之后的最终立场：
  for_before_event: 首个假设事件之前支持的角色
  against_before_event: 首个假设事件之前反对的角色
  undecided_before_event: 首个假设事件之前未定的角色
  mean_before_event: 首个假设事件之前的平均立场
  objection_list: 反对意见（{count}）
  objection_list_note: 按重要性排序。
  uptake_note: 人数来自模拟角色，并非民意调查。
  most_taken_up: 附和最多的是第 {ranks} 条。
  added_by_rehearsal: 演练中新增的是第 {ranks} 条。
  unmatched_rounds: 以下轮次未与清单比对，未计入人数：{rounds}。
  no_open_objections: 没有待处理的反对意见。
  severity_high: ●●● 严重程度高
  severity_medium: ●●○ 严重程度中
  severity_low: ●○○ 严重程度低
  kind_wording: 措辞
  kind_omission: 遗漏
  kind_policy: 政策
  objector: 群体：{who}
  draft_quote: 草稿原文：
  remedy: 可令其满意的做法：
  origin_round: 在演练第{n}轮首次提出
  origin_after_event: 在演练第{n}轮、假设事件之后首次提出
  origin_user: 由作者添加
  uptake: '{total} 个角色中有 {count} 个提出或附和'
  no_uptake: 没有角色提出或附和
  history_count: 可佐证的过往评论：{count} 条
  pinned_answer: '{name}，模拟采访'
  welcomed: 会受欢迎的内容
  list_changed: 本报告其余部分写成之后，清单已有改动。
  sides: 角色的最终立场
  private_message: 情节中的私信
  uptake_figure: 截至第{n}轮提出或附和“{text}”的角色
  negative_response_figure: 对{name}第{n}轮帖子作出负面回应的角色
  no_posts_with_list: 没有人公开发帖（角色：{agents}，轮次：{rounds}），因此本次模拟无法支持任何发现或预测。
  coverage_complete: 撰写者获得了全部帖子和私信（{total} 条）。
  coverage_truncated: 撰写者获得了全部帖子和私信（{total} 条），较长的有所删节。
  coverage_by_objection: 本次模拟过大，无法全部读入。撰写者获得了 {total} 条帖子和私信中的 {count} 条，轮流取自各条反对意见的帖子以及未对应任何反对意见的帖子。清单中的人数依据整次模拟。
  coverage_by_side: 本次模拟过大，无法全部读入。撰写者获得了 {total} 条帖子和私信中的 {count} 条，各方数量均衡。
